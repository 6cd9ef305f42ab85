# find_package(kernelc [COMPONENTS compiler runtime])
#
# Gives kernelc::runtime and kernelc::runtime_shared and, if the compiler is installed, kernelc::kernelc and a working
# kernelc_add_library.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(kernelc_FOUND FALSE)
  set(kernelc_NOT_FOUND_MESSAGE "kernelc needs CMake 3.21 or later")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/KernelcRuntimeTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KernelcCompilerTargets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/KernelcAddLibrary.cmake")

set(kernelc_runtime_FOUND TRUE)
set(kernelc_compiler_FOUND FALSE)
if(TARGET kernelc::kernelc)
  set(kernelc_compiler_FOUND TRUE)
endif()

foreach(_kernelc_component IN LISTS kernelc_FIND_COMPONENTS)
  if(kernelc_FIND_REQUIRED_${_kernelc_component} AND NOT kernelc_${_kernelc_component}_FOUND)
    set(kernelc_FOUND FALSE)
    set(kernelc_NOT_FOUND_MESSAGE "the component '${_kernelc_component}' is not installed")
  endif()
endforeach()
