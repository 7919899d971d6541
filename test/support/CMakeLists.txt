file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(ballast_test_support STATIC ${sources})
target_link_libraries(ballast_test_support
  PUBLIC ballast_api fmt::fmt gflags nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Boost::headers OpenSSL::SSL)
target_compile_definitions(ballast_test_support
  PUBLIC BALLAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" BALLAST_BUILD_DIR="${PROJECT_BINARY_DIR}")
# Optimising takes longer than running, except where the benchmark serves its metrics.
ballast_test_code(ballast_test_support)
set_source_files_properties(scrape.cc PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
