# A thin layer over CMake. Each goal first installs whatever it needs and does not find.
BUILD_DIR ?= build
CMAKE_FLAGS ?=
# Options for the demo, the benchmark, the soak or CTest, as in `make soak ARGS=--seed=7`.
ARGS ?=

.PHONY: all test demo bench soak package clean configure control-plane

all: configure
	cmake --build $(BUILD_DIR) --target ballast

test: control-plane configure
	cmake --build $(BUILD_DIR)
	hack/run-tests.sh $(BUILD_DIR) $(ARGS)

demo bench soak: control-plane configure
	cmake --build $(BUILD_DIR) --target ballast ballast_$@
	$(BUILD_DIR)/ballast_$@ $(ARGS)

package: all
	@hack/install.sh package
	cpack --config $(BUILD_DIR)/CPackConfig.cmake -B $(BUILD_DIR)

clean:
	rm -rf $(BUILD_DIR)

configure:
	@hack/install.sh build
	cmake -S . -B $(BUILD_DIR) $(if $(wildcard $(BUILD_DIR)/CMakeCache.txt),,-G Ninja) $(CMAKE_FLAGS)

control-plane:
	@hack/install.sh control-plane

# Two package managers must not run at once. Ninja builds in parallel regardless.
.NOTPARALLEL:
