set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# add_map_stress(<name> <argument of kernelc_add_library>...)
function(add_map_stress name)
  kernelc_add_library(${name}_kernels SOURCES map_stress.kc ${ARGN})
  add_executable(${name} map_stress.cpp)
  target_link_libraries(${name} PRIVATE ${name}_kernels)
  add_test(NAME ${name}.cuda COMMAND ${name} cuda:0)
  set_tests_properties(${name}.cuda PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_map_stress(map_stress)
add_test(NAME map_stress.cpu COMMAND map_stress cpu)
set_tests_properties(map_stress.cpu PROPERTIES ENVIRONMENT KERNELC_THREADS=4 TIMEOUT 300)

if(KERNELC_HAS_CUDA)
  # A newer GPU runs this one's PTX, and so the protocol for GPUs that have no 16-byte compare-and-swap.
  add_map_stress(map_stress_sm80 TARGETS cuda CUDA_ARCH sm_80)
endif()
