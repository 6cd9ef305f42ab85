kernelc_add_library(mosaic SOURCES mosaic.kc)
add_executable(ragged_images main.c image.c)
target_link_libraries(ragged_images PRIVATE mosaic)

# The program exits with 77 where the device or the instruction set is missing.
function(add_ragged_images_test name device)
  add_test(NAME ragged_images.${name} COMMAND ragged_images --device ${device} --output ${name}.ppm)
  set_tests_properties(ragged_images.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${ARGN}")
endfunction()

foreach(arch x86-64-v2 x86-64-v3 x86-64-v4)
  add_ragged_images_test(${arch} cpu KERNELC_CPU_ARCH=${arch})
endforeach()
if(KERNELC_HAS_CUDA)
  add_ragged_images_test(cuda cuda:0)
endif()
