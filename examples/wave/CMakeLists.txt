kernelc_add_library(wave_kernels SOURCES wave.kc)
add_executable(wave main.c)
target_link_libraries(wave PRIVATE wave_kernels)
add_example_tests(wave)
