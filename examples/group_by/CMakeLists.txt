kernelc_add_library(group_by_kernels SOURCES sales.kc)
add_executable(group_by main.c)
target_link_libraries(group_by PRIVATE group_by_kernels m)
add_example_tests(group_by)
