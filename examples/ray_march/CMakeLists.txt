kernelc_add_library(ray_march_kernels SOURCES rays.kc)
add_executable(ray_march main.c)
target_link_libraries(ray_march PRIVATE ray_march_kernels)
add_example_tests(ray_march)
