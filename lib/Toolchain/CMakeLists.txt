kernelc_library(KernelcToolchain
  SOURCES BlockFeatures.cpp ClangInvocation.cpp CudaCompiler.cpp CudaParts.cpp HeaderDeclarations.cpp
          HeaderReader.cpp HostCompiler.cpp Linker.cpp Nvrtc.cpp SnippetChecker.cpp SnippetFiles.cpp Workspace.cpp
  DEPENDS KernelcInterface KernelcSupport Threads::Threads)

set_property(SOURCE ClangInvocation.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")

if(KERNELC_HAS_CUDA)
  set_property(SOURCE Nvrtc.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_HAS_CUDA
               KERNELC_CUDA_INCLUDE="${KERNELC_NVRTC_INCLUDE_DIR}" KERNELC_FATBINARY="${KERNELC_FATBINARY}"
               KERNELC_NVRTC_LIBRARY="${KERNELC_NVRTC_LIBRARY}")
  target_include_directories(KernelcToolchain SYSTEM PRIVATE ${KERNELC_NVRTC_INCLUDE_DIR})
endif()
