kernelc_executable(kernelc SOURCES CommandLine.cpp Main.cpp DEPENDS KernelcDriver KernelcRun CLI11::CLI11)
# Clang and MLIR run in this process, and allocate much.
target_link_libraries(kernelc PRIVATE ${KERNELC_JEMALLOC})
add_executable(kernelc::kernelc ALIAS kernelc)
# --shared links against it.
add_dependencies(kernelc kernelc_rt_shared)

# CLI11 reports mistakes by throwing.
set_source_files_properties(CommandLine.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions
  COMPILE_DEFINITIONS KERNELC_VERSION="${PROJECT_VERSION}")
