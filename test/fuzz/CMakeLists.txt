option(BALLAST_FUZZ "Link the fuzz targets with libFuzzer, which needs Clang" OFF)

add_custom_target(fuzzers)
foreach(parser cron duration quantity selector splitter)
  if(BALLAST_FUZZ)
    add_executable(${parser}_fuzz ${parser}_fuzz.cc)
    target_link_options(${parser}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    # Compiled all the same, so that it keeps up with the code.
    add_library(${parser}_fuzz OBJECT ${parser}_fuzz.cc)
    target_compile_options(${parser}_fuzz PRIVATE -O0)
  endif()
  target_link_libraries(${parser}_fuzz PRIVATE ballast_api)
  add_dependencies(fuzzers ${parser}_fuzz)
endforeach()

# One file each, in place of the whole client.
if(BALLAST_FUZZ)
  target_sources(splitter_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/kube/cache/splitter.cc)
  target_sources(cron_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/runtime/time_zone.cc)
  target_link_libraries(splitter_fuzz PRIVATE fmt::fmt)
  target_link_libraries(cron_fuzz PRIVATE cctz fmt::fmt)
endif()
