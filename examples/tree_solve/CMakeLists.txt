kernelc_add_library(tree_solve_kernels SOURCES tree_solve.kc)
add_executable(tree_solve main.c)
target_link_libraries(tree_solve PRIVATE tree_solve_kernels m)
add_example_tests(tree_solve)
