cmake_minimum_required(VERSION 3.25)
project(kernelc VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "An ahead-of-time compiler for GPU and CPU kernels")

option(KERNELC_ENABLE_CUDA "Build the GPU back end if the CUDA Toolkit is installed" ON)
option(KERNELC_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KERNELC_WARNINGS_AS_ERRORS})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/tools/cmake)
include(KernelcDependencies)
include(KernelcBuild)
include(KernelcAddLibrary)
enable_testing()

kernelc_add_subdirectories(include/kernelc/Dialect runtime lib tools/kernelc tools/kernelc-opt examples test)
