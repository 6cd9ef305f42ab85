kernelc_add_library(snippets SOURCES snippets.kc)
add_executable(native main.c)
target_link_libraries(native PRIVATE snippets m)
add_example_tests(native)
