kernelc_library(KernelcToolchain
  SOURCES CudaCompiler.cpp HostCompiler.cpp Linker.cpp Nvrtc.cpp Workspace.cpp
  DEPENDS clang-cpp Threads::Threads)

set_property(SOURCE HostCompiler.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
set_property(SOURCE CudaCompiler.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_FATBINARY="${KERNELC_FATBINARY}")

if(KERNELC_HAS_CUDA)
  set_property(SOURCE Nvrtc.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_HAS_CUDA)
  target_include_directories(KernelcToolchain SYSTEM PRIVATE ${KERNELC_NVRTC_INCLUDE_DIR})
  target_link_libraries(KernelcToolchain PRIVATE ${KERNELC_NVRTC_LIBRARY})
  # NVRTC opens a second library from the toolkit's folder. It inherits an RPATH from the program, but not a RUNPATH.
  target_link_options(KernelcToolchain INTERFACE LINKER:--disable-new-dtags)
endif()
