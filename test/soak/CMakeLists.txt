add_library(ballast_referee STATIC referee.cc)
target_link_libraries(ballast_referee PRIVATE fmt::fmt)
ballast_test_code(ballast_referee)

add_executable(ballast_soak main.cc)
target_link_libraries(ballast_soak PRIVATE ballast_referee ballast_test_support)
ballast_test_code(ballast_soak)
add_dependencies(ballast_soak listed_addresses)
