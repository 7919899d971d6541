file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(ballast_bench ${sources})
target_link_libraries(ballast_bench PRIVATE ballast_test_support Boost::headers)
# Only what runs beside the process being measured is worth optimising.
ballast_test_code(ballast_bench)
set_source_files_properties(load.cc trial.cc
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
