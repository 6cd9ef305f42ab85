# kernelc_add_library(<name> SOURCES <file.kc>... [NAME <module>]
#                     [TARGETS <cpu|cuda>...] [CUDA_ARCH <sm_NN>...] [CPU_ARCH <level>...]
#                     [DEFINES <NAME=VALUE>...] [INCLUDE_DIRECTORIES <folder>...] [OPTIONS <flag>...])
#
# A static library with one module per source. Linking it brings the modules' headers and the runtime.

# The functions keep these policies, whichever the calling project has.
cmake_policy(VERSION 3.21...3.25)

function(kernelc_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME"
                        "SOURCES;TARGETS;CUDA_ARCH;CPU_ARCH;DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  list(LENGTH arg_SOURCES source_count)
  if(arg_UNPARSED_ARGUMENTS OR source_count EQUAL 0)
    message(FATAL_ERROR "kernelc_add_library(${name}): expected SOURCES <file.kc>... after the name")
  elseif(DEFINED arg_NAME AND source_count GREATER 1)
    message(FATAL_ERROR "kernelc_add_library(${name}): NAME needs a single source")
  elseif(NOT TARGET kernelc::kernelc)
    message(FATAL_ERROR "kernelc_add_library(${name}): this kernelc has the runtime, but not the compiler")
  endif()

  list(TRANSFORM arg_TARGETS PREPEND --target=)
  list(TRANSFORM arg_CUDA_ARCH PREPEND --cuda-arch=)
  list(TRANSFORM arg_CPU_ARCH PREPEND --cpu-arch=)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  set(flags ${arg_TARGETS} ${arg_CUDA_ARCH} ${arg_CPU_ARCH} ${arg_DEFINES} ${arg_OPTIONS})

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.kernelc)
  set(header_folders ${folder}/include)
  foreach(include_folder IN LISTS arg_INCLUDE_DIRECTORIES)
    if(include_folder MATCHES "^\\$<")
      # A generator expression may stand for any number of folders.
      list(APPEND flags "$<$<BOOL:${include_folder}>:-I$<JOIN:${include_folder},$<SEMICOLON>-I>>")
    else()
      cmake_path(ABSOLUTE_PATH include_folder NORMALIZE)
      list(APPEND flags -I ${include_folder})
    endif()
    list(APPEND header_folders ${include_folder})
  endforeach()

  add_library(${name} STATIC)
  set(modules "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH source_folder)
    list(APPEND header_folders ${source_folder})
    if(DEFINED arg_NAME)
      set(module ${arg_NAME})
    else()
      _kernelc_module_name(${source} module)
    endif()
    if(module IN_LIST modules)
      message(FATAL_ERROR "kernelc_add_library(${name}): two sources make the module '${module}'; "
                          "give one of them a library of its own, with a NAME")
    endif()
    list(APPEND modules ${module})
    _kernelc_add_module(${name} ${module} ${source} ${folder} ${flags})
  endforeach()

  # A module's header includes the C headers that it imports, so it needs the folders that the compiler searched.
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${header_folders}>")
  target_link_libraries(${name} PUBLIC kernelc::runtime)
  _kernelc_set_linker_language(${name})
endfunction()

# Programs include a copy of the header that changes only with its text, so editing a kernel's body merely relinks them.
function(_kernelc_add_module target module source folder)
  set(stem ${folder}/${module})
  set(header ${folder}/include/${module}.h)
  set(forget_old_inputs "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    # CMake adds each new depfile to this record of the old ones, so a deleted import would rebuild the module for ever.
    set(forget_old_inputs COMMAND ${CMAKE_COMMAND} -E rm -f CMakeFiles/${target}.dir/compiler_depend.internal)
  endif()
  add_custom_command(
    OUTPUT ${stem}.o
    BYPRODUCTS ${header} ${stem}.h ${stem}.json
    COMMAND kernelc::kernelc ${source} -o ${folder} --name ${module} --depfile ${stem}.d ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${stem}.h ${header}
    ${forget_old_inputs}
    DEPENDS ${source} kernelc::kernelc
    DEPFILE ${stem}.d
    COMMENT "Compiling kernelc module ${module}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${stem}.o)
endfunction()

# The name that kernelc itself would choose: the file's stem as a C identifier.
function(_kernelc_module_name source result)
  cmake_path(GET source STEM LAST_ONLY stem)
  string(REGEX REPLACE "[^A-Za-z0-9_]" "_" stem "${stem}")
  string(REGEX REPLACE "^([0-9])" "_\\1" stem "${stem}")
  set(${result} ${stem} PARENT_SCOPE)
endfunction()

# Objects alone tell CMake no language. Any that the project has can archive them.
function(_kernelc_set_linker_language target)
  foreach(language C CXX CUDA)
    if(CMAKE_${language}_COMPILER_LOADED)
      set_target_properties(${target} PROPERTIES LINKER_LANGUAGE ${language})
      return()
    endif()
  endforeach()
endfunction()
