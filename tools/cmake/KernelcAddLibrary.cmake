# kernelc_add_library(<name> SOURCES <file.kc>...
#                     [TARGETS <cpu|cuda>...] [CUDA_ARCH <sm_NN>...] [CPU_ARCH <level>...]
#                     [DEFINES <NAME=VALUE>...] [INCLUDE_DIRECTORIES <folder>...] [OPTIONS <flag>...])
#
# A static library with one module per source. Linking it brings the modules' headers and the runtime.

function(kernelc_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;TARGETS;CUDA_ARCH;CPU_ARCH;DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "kernelc_add_library(${name}): expected SOURCES <file.kc>... after the name")
  endif()

  list(TRANSFORM arg_TARGETS PREPEND --target=)
  list(TRANSFORM arg_CUDA_ARCH PREPEND --cuda-arch=)
  list(TRANSFORM arg_CPU_ARCH PREPEND --cpu-arch=)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  set(flags ${arg_TARGETS} ${arg_CUDA_ARCH} ${arg_CPU_ARCH} ${arg_DEFINES} ${arg_OPTIONS})
  foreach(include_folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH include_folder NORMALIZE)
    list(APPEND flags -I ${include_folder})
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.kernelc)
  add_library(${name} STATIC)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    _kernelc_module_name(${source} module)
    set(stem ${folder}/${module})
    add_custom_command(
      OUTPUT ${stem}.o ${stem}.h ${stem}.json
      COMMAND kernelc::kernelc ${source} -o ${folder} --name ${module} --depfile ${stem}.d ${flags}
      DEPENDS ${source} kernelc::kernelc
      DEPFILE ${stem}.d
      COMMENT "Compiling kernelc module ${module}"
      VERBATIM)
    target_sources(${name} PRIVATE ${stem}.o ${stem}.h)
  endforeach()
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${name} PUBLIC ${folder})
  target_link_libraries(${name} PUBLIC kernelc::runtime)
endfunction()

# The name that kernelc itself would choose: the file's stem as a C identifier.
function(_kernelc_module_name source result)
  cmake_path(GET source STEM LAST_ONLY stem)
  string(REGEX REPLACE "[^A-Za-z0-9_]" "_" stem "${stem}")
  string(REGEX REPLACE "^([0-9])" "_\\1" stem "${stem}")
  set(${result} ${stem} PARENT_SCOPE)
endfunction()
