# Finds what the compiler is built from. Sets KERNELC_HAS_CUDA.

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_INSTALL_PREFIX})
find_package(Clang REQUIRED CONFIG HINTS ${LLVM_INSTALL_PREFIX})
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_library(KERNELC_JEMALLOC jemalloc REQUIRED)

list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# FindCUDAToolkit insists on the CUDA runtime library; kernelc needs only NVRTC, and fatbinary with ptxas beside it.
set(KERNELC_HAS_CUDA OFF)
if(KERNELC_ENABLE_CUDA)
  find_program(KERNELC_FATBINARY fatbinary HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  cmake_path(GET KERNELC_FATBINARY PARENT_PATH cuda_tools)
  find_path(KERNELC_NVRTC_INCLUDE_DIR nvrtc.h HINTS ${cuda_tools}/../include)
  find_library(KERNELC_NVRTC_LIBRARY nvrtc HINTS ${cuda_tools}/../lib64 ${cuda_tools}/../lib)
  if(KERNELC_FATBINARY AND KERNELC_NVRTC_INCLUDE_DIR AND KERNELC_NVRTC_LIBRARY)
    set(KERNELC_HAS_CUDA ON)
  endif()
endif()
message(STATUS "kernelc GPU back end: ${KERNELC_HAS_CUDA}")
