file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(ballast_soak ${sources})
target_link_libraries(ballast_soak PRIVATE ballast_test_support)
ballast_test_code(ballast_soak)
