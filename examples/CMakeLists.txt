# add_example_tests(<program>) runs it on each device and instruction set, in a folder of its own for what it writes.
function(add_example_tests program)
  set(places x86-64-v2 x86-64-v3 x86-64-v4)
  if(KERNELC_HAS_CUDA)
    list(APPEND places cuda)
  endif()
  foreach(place IN LISTS places)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${place})
    if(place STREQUAL cuda)
      add_test(NAME ${program}.${place} COMMAND ${program} --device cuda:0 WORKING_DIRECTORY ${place})
    else()
      add_test(NAME ${program}.${place} COMMAND ${program} --device cpu WORKING_DIRECTORY ${place})
      set_tests_properties(${program}.${place} PROPERTIES ENVIRONMENT KERNELC_CPU_ARCH=${place})
    endif()
    # The program exits with 77 where the device or the instruction set is missing.
    set_tests_properties(${program}.${place} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

include_directories(common)

add_subdirectory(ragged_images)
add_subdirectory(wave)
add_subdirectory(native)
