kernelc_library(KernelcToolchain
  SOURCES BlockFeatures.cpp ClangInvocation.cpp CudaCompiler.cpp HostCompiler.cpp Linker.cpp Nvrtc.cpp SnippetChecker.cpp
          SnippetFiles.cpp Workspace.cpp
  DEPENDS KernelcSupport clang-cpp Threads::Threads)

set_property(SOURCE ClangInvocation.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
set_property(SOURCE CudaCompiler.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_FATBINARY="${KERNELC_FATBINARY}")

if(KERNELC_HAS_CUDA)
  set_property(SOURCE Nvrtc.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_HAS_CUDA
               KERNELC_CUDA_INCLUDE="${KERNELC_NVRTC_INCLUDE_DIR}")
  target_include_directories(KernelcToolchain SYSTEM PRIVATE ${KERNELC_NVRTC_INCLUDE_DIR})
  target_link_libraries(KernelcToolchain PRIVATE ${KERNELC_NVRTC_LIBRARY})
  # NVRTC opens a second library from the toolkit's folder. It inherits an RPATH from the program, but not a RUNPATH.
  target_link_options(KernelcToolchain INTERFACE LINKER:--disable-new-dtags)
endif()
