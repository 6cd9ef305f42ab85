kernelc_add_library(mosaic SOURCES mosaic.kc)
add_executable(ragged_images main.c image.c)
target_link_libraries(ragged_images PRIVATE mosaic)
add_example_tests(ragged_images)
