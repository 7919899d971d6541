file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(rebalancer_bench ${sources} )
target_link_libraries(rebalancer_bench PRIVATE ballast_server ballast_test_world benchmark::benchmark_main)
ballast_precompile(rebalancer_bench product)
