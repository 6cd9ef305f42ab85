kernelc_add_pytest(integration .)

# These compile all of kernelc again, so they are targets and not tests.
add_custom_target(check-fetch-content
  COMMAND ${KERNELC_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/check_fetch_content.py
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  USES_TERMINAL VERBATIM)
add_custom_target(check-cpu-only
  COMMAND ${CMAKE_COMMAND} --preset cpu-only
  COMMAND ${CMAKE_COMMAND} --build --preset cpu-only
  COMMAND ${CMAKE_CTEST_COMMAND} --preset cpu-only
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  USES_TERMINAL VERBATIM)
