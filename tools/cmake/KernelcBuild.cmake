# How the compiler's own libraries and programs are built.

# Directory-wide, because TableGen takes its search path from here. Generated code is not ours to warn about.
include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${LLVM_INCLUDE_DIRS})

add_library(KernelcLlvm INTERFACE)
if(KERNELC_STATIC_LLVM)
  # The targets that MLIR and Clang export would bring in LLVM's shared library. LLVMSupport names the system's ones.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libclang*.a)
  target_link_libraries(KernelcLlvm INTERFACE "$<LINK_GROUP:RESCAN,${archives}>" LLVMSupport)
  target_link_options(KernelcLlvm INTERFACE LINKER:--as-needed,--gc-sections)
else()
  target_link_libraries(KernelcLlvm INTERFACE clang-cpp MLIR LLVM)
endif()

add_library(KernelcCommon INTERFACE)
target_compile_options(KernelcCommon INTERFACE -fno-exceptions)
target_include_directories(KernelcCommon INTERFACE ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(KernelcCommon INTERFACE KernelcLlvm fmt::fmt)

# Every generated header is a dependency of this target, which all code that uses MLIR waits for.
add_custom_target(KernelcGeneratedHeaders)

# Parsing MLIR's headers is most of the time that a pass takes to compile, so all targets share one precompiled copy.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(KernelcPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(KernelcPrecompiled PRIVATE KernelcCommon)
target_precompile_headers(KernelcPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <llvm/ADT/TypeSwitch.h>
)

function(_kernelc_configure_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "MLIR" "" "SOURCES;DEPENDS")
  target_sources(${target} PRIVATE ${arg_SOURCES})
  target_link_libraries(${target} PUBLIC KernelcCommon ${arg_DEPENDS})
  if(arg_MLIR)
    target_precompile_headers(${target} REUSE_FROM KernelcPrecompiled)
    add_dependencies(${target} KernelcGeneratedHeaders)
  endif()
endfunction()

# kernelc_library(<name> [MLIR] SOURCES <file>... [DEPENDS <library>...])
function(kernelc_library name)
  add_library(${name} STATIC)
  _kernelc_configure_target(${name} ${ARGN})
endfunction()

# kernelc_executable(<name> [MLIR] SOURCES <file>... [DEPENDS <library>...])
function(kernelc_executable name)
  add_executable(${name})
  _kernelc_configure_target(${name} ${ARGN})
endfunction()

# kernelc_embed(<target> <file>)
# In the target's sources, `#include "<the file's name>.inc"` then gives the file's text as a string literal.
function(kernelc_embed target file)
  cmake_path(ABSOLUTE_PATH file)
  cmake_path(GET file FILENAME name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedText.cmake)
  add_custom_command(
    OUTPUT ${folder}/${name}.inc
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${folder}/${name}.inc -P ${script}
    DEPENDS ${file} ${script}
    COMMENT "Embedding ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE ${folder}/${name}.inc)
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
