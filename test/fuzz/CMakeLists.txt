option(BALLAST_FUZZ "Link the fuzz targets with libFuzzer, which needs Clang" OFF)

add_custom_target(fuzzers)
foreach(parser cron duration quantity selector splitter)
  if(BALLAST_FUZZ)
    add_executable(${parser}_fuzz ${parser}_fuzz.cc)
    target_link_options(${parser}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    # Compiled even without libFuzzer, so that a change to the code cannot break it unnoticed.
    add_library(${parser}_fuzz OBJECT ${parser}_fuzz.cc)
    ballast_test_code(${parser}_fuzz)
  endif()
  target_link_libraries(${parser}_fuzz PRIVATE ballast_api)
  add_dependencies(fuzzers ${parser}_fuzz)
endforeach()

# Each needs one source file, which is quicker to build than its library.
if(BALLAST_FUZZ)
  target_sources(splitter_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/kube/cache/splitter.cc)
  target_sources(cron_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/runtime/time_zone.cc)
  target_link_libraries(splitter_fuzz PRIVATE fmt::fmt)
  target_link_libraries(cron_fuzz PRIVATE cctz fmt::fmt)
endif()
