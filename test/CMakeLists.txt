# tools/dev keeps NumPy and pytest in a virtual environment; without it, the system's Python must have them.
find_program(KERNELC_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/build/venv/bin NO_CACHE REQUIRED)
find_program(KERNELC_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${KERNELC_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})

# kernelc_add_pytest(<name> <folder>)
function(kernelc_add_pytest name folder)
  cmake_path(ABSOLUTE_PATH folder)
  add_test(NAME ${name} COMMAND ${KERNELC_PYTHON} -m pytest -q ${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment KERNELC=${PROJECT_BINARY_DIR}/bin/kernelc PYTHONPATH=${PROJECT_SOURCE_DIR}/runtime/python)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

add_subdirectory(Runtime)
add_subdirectory(Execution)
add_subdirectory(Stress)
add_subdirectory(Integration)
add_subdirectory(Docs)
add_subdirectory(bench)

if(KERNELC_HAS_CUDA)
  set(example examples/bare_fatbin)
  add_test(NAME bare_fatbin
    COMMAND ${KERNELC_PYTHON} ${PROJECT_SOURCE_DIR}/${example}/main.py ${PROJECT_BINARY_DIR}/${example}/bare_fatbin.kernelc)
  set_tests_properties(bare_fatbin PROPERTIES SKIP_RETURN_CODE 77)
endif()
add_subdirectory(Fuzz)
