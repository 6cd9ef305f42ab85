kernelc_add_library(matmul_kernels SOURCES matmul.kc)
add_executable(matmul main.c)
target_link_libraries(matmul PRIVATE matmul_kernels m)
add_example_tests(matmul)
