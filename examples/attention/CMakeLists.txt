kernelc_add_library(attention_kernels SOURCES attention.kc)
add_executable(attention main.c)
target_link_libraries(attention PRIVATE attention_kernels m)
add_example_tests(attention)
