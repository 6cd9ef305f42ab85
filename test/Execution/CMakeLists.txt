set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)

add_test(NAME execution-modules COMMAND ${KERNELC_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/build_modules.py ${modules})
set_tests_properties(execution-modules PROPERTIES
  ENVIRONMENT KERNELC=${PROJECT_BINARY_DIR}/bin/kernelc
  FIXTURES_SETUP execution_modules)

# kernelc_add_execution_test(<suffix> <variable>=<value>...)
function(kernelc_add_execution_test suffix)
  kernelc_add_pytest(execution-${suffix} .)
  set_property(TEST execution-${suffix} APPEND PROPERTY ENVIRONMENT KERNELC_MODULES=${modules} ${ARGN})
  set_tests_properties(execution-${suffix} PROPERTIES FIXTURES_REQUIRED execution_modules SKIP_RETURN_CODE 77)
endfunction()

foreach(arch x86-64-v2 x86-64-v3 x86-64-v4)
  kernelc_add_execution_test(${arch} KERNELC_DEVICE=cpu KERNELC_CPU_ARCH=${arch})
endforeach()
kernelc_add_execution_test(cuda KERNELC_DEVICE=cuda:0)
