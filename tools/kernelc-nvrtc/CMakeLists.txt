add_executable(kernelc-nvrtc Heap.cpp Main.cpp)
target_include_directories(kernelc-nvrtc SYSTEM PRIVATE ${KERNELC_NVRTC_INCLUDE_DIR})
target_link_libraries(kernelc-nvrtc PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(kernelc-nvrtc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
# Else malloc followed by memset would become a call of calloc, within calloc.
set_source_files_properties(Heap.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)
add_dependencies(kernelc kernelc-nvrtc)
