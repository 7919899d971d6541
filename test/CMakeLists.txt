find_package(benchmark REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Optimising test code takes longer than running it.
ballast_add_precompiled_headers(test ${ballast_common_headers} <gmock/gmock.h>
  <nlohmann/json.hpp>)
target_compile_options(test_headers PRIVATE -O0)
function(ballast_test_code target)
  target_compile_options(${target} PRIVATE -O0)
  ballast_precompile(${target} test)
endfunction()

# Makes <folder>_test from every *_test.cc under that folder, linked to the given libraries.
add_custom_target(unit_tests)
function(ballast_unit_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main rapidcheck)
  target_compile_definitions(${folder}_test PRIVATE BALLAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  ballast_test_code(${folder}_test)
  add_dependencies(unit_tests ${folder}_test)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS unit ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")
endfunction()

add_library(ballast_test_world STATIC rebalancer/world.cc)
target_link_libraries(ballast_test_world PUBLIC ballast_rebalancer ballast_spread)
ballast_precompile(ballast_test_world product)
file(GLOB replay_support CONFIGURE_DEPENDS replay/support/*.cc)
add_library(ballast_replay_support STATIC ${replay_support})
target_link_libraries(ballast_replay_support PUBLIC ballast_replay)
ballast_precompile(ballast_replay_support product)

file(GLOB fakes CONFIGURE_DEPENDS fake/*.cc)
add_library(ballast_fakes STATIC ${fakes})
target_link_libraries(ballast_fakes PUBLIC ballast_kube)
# Optimised, since a simulated day sends them a million requests.
ballast_precompile(ballast_fakes product)

ballast_unit_test(api ballast_api)
ballast_unit_test(recommender ballast_recommender)
ballast_unit_test(scheduling ballast_test_world)
ballast_unit_test(rebalancer ballast_test_world)
ballast_unit_test(spread ballast_test_world)
ballast_unit_test(runtime ballast_runtime)
ballast_unit_test(http ballast_kube)
ballast_unit_test(kube ballast_fakes ballast_test_support)
ballast_unit_test(metrics ballast_metrics ballast_fakes)
ballast_unit_test(cluster ballast_cluster ballast_fakes)
ballast_unit_test(controller ballast_cmd ballast_fakes ballast_referee)
ballast_unit_test(replay ballast_replay_support)

foreach(folder support e2e demo bench soak fuzz)
  add_subdirectory(${folder})
endforeach()
