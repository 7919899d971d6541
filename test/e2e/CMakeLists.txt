file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(e2e_test ${sources})
target_link_libraries(e2e_test PRIVATE ballast_test_support GTest::gmock GTest::gtest_main)
# For base64, and the stored form of a forecast.
target_link_libraries(e2e_test PRIVATE ballast_encoding ballast_recommender)
ballast_test_code(e2e_test)

# Libraries that tests preload into ballast.
foreach(library stepped_clock listed_addresses)
  add_library(${library} MODULE ${library}/${library}.cc)
  target_compile_options(${library} PRIVATE -fno-sanitize=all)
  target_link_options(${library} PRIVATE -fno-sanitize=all)
  add_dependencies(e2e_test ${library})
endforeach()
target_compile_definitions(e2e_test PRIVATE BALLAST_STEPPED_CLOCK="$<TARGET_FILE:stepped_clock>")

# The tests of a suite share a cluster, so CTest runs a suite, not a test, in each process.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  file(STRINGS ${source} tests REGEX "^TEST(_F|_P)?\\(")
  list(TRANSFORM tests REPLACE "^[^(]*\\(([A-Za-z0-9]+).*" "\\1")
  list(APPEND suites ${tests})
endforeach()
list(REMOVE_DUPLICATES suites)
# A suite must not succeed with a test that was skipped or disabled, nor with no test at all.
set(not_run "  SKIPPED |: Skipped|DISABLED TEST|Running 0 tests")
foreach(suite IN LISTS suites)
  add_test(NAME e2e.${suite} COMMAND e2e_test "--gtest_filter=${suite}.*:*/${suite}.*")
  set_tests_properties(e2e.${suite} PROPERTIES
    LABELS e2e TIMEOUT 1200 FAIL_REGULAR_EXPRESSION ${not_run})
endforeach()

# CTest reads this file each time it runs, so the variable needs no new configuration.
set(outside_tests ${CMAKE_CURRENT_BINARY_DIR}/outside_tests.cmake)
string(CONFIGURE [[
if(NOT "$ENV{BALLAST_MANIFESTS}" STREQUAL "")
  add_test(e2e.RealManifestsTest "$<TARGET_FILE:e2e_test>" "--gtest_filter=RealManifestsTest.*")
  set_tests_properties(e2e.RealManifestsTest PROPERTIES
    LABELS e2e TIMEOUT 1200 FAIL_REGULAR_EXPRESSION "@not_run@")
endif()
]] script @ONLY)
file(GENERATE OUTPUT ${outside_tests} CONTENT "${script}")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${outside_tests})
