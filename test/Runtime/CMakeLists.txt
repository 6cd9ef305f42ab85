set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)
include_directories(${PROJECT_SOURCE_DIR}/runtime/include ${PROJECT_SOURCE_DIR}/runtime/src)
add_custom_target(runtime_tests)

add_library(RuntimeProbe STATIC probe.c)

add_library(FakeCuda SHARED fake_cuda.c fake_cuda_textures.c)
target_compile_options(FakeCuda PRIVATE -Wno-unused-parameter)
set_target_properties(FakeCuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

# add_sanitized_runtime(<variant> <sanitizers>) compiles the runtime and the probe again, as Runtime_<variant>.
function(add_sanitized_runtime variant sanitizers)
  get_target_property(sources KernelcRuntimeObjects SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
  add_library(Runtime_${variant} STATIC ${sources} probe.c)
  target_compile_definitions(Runtime_${variant} PRIVATE $<TARGET_PROPERTY:KernelcRuntimeObjects,COMPILE_DEFINITIONS>)
  target_compile_options(Runtime_${variant} PUBLIC -O1 -g -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(Runtime_${variant} PUBLIC -fsanitize=${sanitizers})
  target_link_libraries(Runtime_${variant} PUBLIC $<TARGET_PROPERTY:kernelc_rt,INTERFACE_LINK_LIBRARIES>)
  # These would only make the linter read each file again.
  set_target_properties(Runtime_${variant} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_sanitized_runtime(asan_ubsan address,undefined)
add_sanitized_runtime(tsan thread)

function(_add_runtime_test name source libraries arguments)
  string(REPLACE . _ program runtime.${name})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE ${libraries})
  # The fake driver must be loaded even where no symbol of it is named.
  target_link_options(${program} PRIVATE LINKER:--no-as-needed)
  add_dependencies(runtime_tests ${program})
  add_test(NAME runtime.${name} COMMAND ${program} ${arguments})
  set_tests_properties(runtime.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
endfunction()

# add_runtime_test(<name> <source> [LINK <library>...] [ARGUMENTS <argument>...])
# One that links kernelc::runtime runs under the sanitizers too, unless it needs a real GPU's driver.
function(add_runtime_test name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LINK;ARGUMENTS")
  _add_runtime_test(${name} ${source} "RuntimeProbe;${arg_LINK}" "${arg_ARGUMENTS}")
  if(NOT kernelc::runtime IN_LIST arg_LINK OR (arg_ARGUMENTS MATCHES "^cuda" AND NOT FakeCuda IN_LIST arg_LINK))
    return()
  endif()

  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  foreach(variant asan_ubsan tsan)
    list(TRANSFORM arg_LINK REPLACE "^kernelc::runtime$" Runtime_${variant} OUTPUT_VARIABLE libraries)
    _add_runtime_test(${name}.${variant} ${source} "${libraries}" "${arg_ARGUMENTS}")
    # Tests ask for more memory than there is, and start threads after a fork, on purpose.
    set_tests_properties(runtime.${name}.${variant} PROPERTIES LABELS sanitizers ENVIRONMENT
      "ASAN_OPTIONS=allocator_may_return_null=1;TSAN_OPTIONS=allocator_may_return_null=1:die_after_fork=0")
  endforeach()
endfunction()

foreach(name arguments caches geometry map_arguments overlap pool shared_adds streams)
  add_runtime_test(${name} test_${name}.c LINK kernelc::runtime)
endforeach()
add_runtime_test(cuda_launch test_cuda_launch.c LINK kernelc::runtime FakeCuda)
add_runtime_test(memory_cpu test_memory.c LINK kernelc::runtime ARGUMENTS cpu)
add_runtime_test(memory_cuda test_memory.c LINK kernelc::runtime ARGUMENTS cuda:0)
add_runtime_test(memory_fake_cuda test_memory.c LINK kernelc::runtime FakeCuda ARGUMENTS cuda:1)
add_runtime_test(tape_cpu test_tape.c LINK kernelc::runtime ARGUMENTS cpu)
add_runtime_test(tape_cuda test_tape.c LINK kernelc::runtime ARGUMENTS cuda:0)
add_runtime_test(texture_arguments test_texture_arguments.c LINK kernelc::runtime FakeCuda)
add_runtime_test(texture_cpu test_texture.c LINK kernelc::runtime ARGUMENTS cpu)
add_runtime_test(texture_cuda test_texture.c LINK kernelc::runtime ARGUMENTS cuda:0)
add_runtime_test(texture_fake_cuda test_texture.c LINK kernelc::runtime FakeCuda ARGUMENTS cuda:1)
add_runtime_test(unload test_unload.c LINK ${CMAKE_DL_LIBS} ARGUMENTS $<TARGET_FILE:kernelc_rt_shared>)
add_dependencies(runtime_unload kernelc_rt_shared)

if(KERNELC_HAS_CUDA)
  add_library(CudaDeclarations OBJECT test_cuda_declarations.cpp)
  target_include_directories(CudaDeclarations SYSTEM PRIVATE ${KERNELC_NVRTC_INCLUDE_DIR})
  add_dependencies(runtime_tests CudaDeclarations)
endif()

kernelc_add_pytest(python ../Python)
