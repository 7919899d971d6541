cmake_minimum_required(VERSION 3.25)
project(ballast VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(BUILD_TESTING "Build the tests, the demo and the benchmarks" ON)
option(BALLAST_WERROR "Treat compiler warnings as errors" OFF)

add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor -Woverloaded-virtual
  -Wno-sign-conversion -Wno-missing-field-initializers
  $<$<BOOL:${BALLAST_WERROR}>:-Werror>
  # Replica counts must round exactly as the stock controller's do.
  -ffp-contract=off
  # g++ 12 reports an impossible overlap inside std::string (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
include_directories(${PROJECT_SOURCE_DIR})
# The second keeps cpprestsdk from defining a macro named U.
add_compile_definitions(BALLAST_VERSION="${PROJECT_VERSION}" _TURN_OFF_PLATFORM_STRING)

find_package(Boost REQUIRED)
find_package(cpprestsdk REQUIRED)
find_package(fmt REQUIRED)
find_package(gflags REQUIRED)
find_package(glog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/precompiled_headers.cmake)

# Makes the library ballast_<folder> from every source under that folder, so a new file or subfolder
# needs no entry here. The other arguments are its dependencies.
function(ballast_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(ballast_${folder} STATIC ${sources})
  target_link_libraries(ballast_${folder} ${ARGN})
  ballast_precompile(ballast_${folder} product)
endfunction()

ballast_library(api PUBLIC fmt::fmt)
ballast_library(recommender PUBLIC ballast_api)
ballast_library(scheduling PUBLIC ballast_api)
ballast_library(rebalancer PUBLIC ballast_scheduling)
ballast_library(spread PUBLIC ballast_scheduling)
ballast_library(encoding PUBLIC ballast_api nlohmann_json::nlohmann_json
  PRIVATE simdjson::simdjson yaml-cpp)
ballast_library(runtime PUBLIC ballast_api glog::glog
  PRIVATE cctz cpprestsdk::cpprest Threads::Threads)
ballast_library(http PUBLIC ballast_runtime
  PRIVATE Boost::headers cpprestsdk::cpprest OpenSSL::SSL Threads::Threads ZLIB::ZLIB)
ballast_library(kube PUBLIC ballast_encoding ballast_http)
ballast_library(metrics PUBLIC ballast_kube ballast_recommender)
ballast_library(cluster PUBLIC ballast_metrics ballast_scheduling)
ballast_library(controller
  PUBLIC ballast_cluster ballast_rebalancer ballast_spread prometheus-cpp::core)
ballast_library(server PUBLIC ballast_controller)
ballast_library(replay PUBLIC ballast_recommender ballast_encoding PRIVATE cctz Threads::Threads)
ballast_library(cmd PUBLIC ballast_replay ballast_server gflags)

add_executable(ballast cmd/main.cc)
target_link_libraries(ballast PRIVATE ballast_cmd)

# `ballast replay` checks a manifest against the schema that an API server would use.
set(crd ${PROJECT_SOURCE_DIR}/manifests/crds/autoscalers.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${crd})
file(READ ${crd} autoscaler_crd)
configure_file(cmd/autoscaler_crd.h.in generated/cmd/autoscaler_crd.h @ONLY)
target_include_directories(ballast_cmd PRIVATE ${PROJECT_BINARY_DIR}/generated)

include(cmake/package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
