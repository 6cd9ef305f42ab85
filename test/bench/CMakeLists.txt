# The target `bench` leaves in build/bench all that run.py needs.
set(built ${PROJECT_BINARY_DIR}/bench)

# add_bench_module(<file.kc> <folder> [<flag>...]) appends to `libraries`.
function(add_bench_module source folder)
  cmake_path(GET source STEM stem)
  add_custom_command(
    OUTPUT ${folder}/lib${stem}.so
    COMMAND kernelc::kernelc ${source} --shared -o ${folder} ${ARGN}
    DEPENDS ${source} kernelc::kernelc kernelc_rt_shared
    VERBATIM)
  set(libraries ${libraries} ${folder}/lib${stem}.so PARENT_SCOPE)
endfunction()

set(libraries)
file(GLOB sources CONFIGURE_DEPENDS kernels/*.kc)
foreach(source IN LISTS sources)
  add_bench_module(${source} ${built}/checked)
  add_bench_module(${source} ${built}/unchecked --unchecked)
endforeach()
add_custom_target(bench DEPENDS ${libraries})

kernelc_add_library(BenchSaxpy SOURCES kernels/saxpy.kc)
add_executable(launch_time launch_time.c)
target_include_directories(launch_time PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(launch_time PRIVATE BenchSaxpy)
set_target_properties(launch_time PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${built})
add_dependencies(bench launch_time)

add_library(resample_peer MODULE EXCLUDE_FROM_ALL peers/resample.c)
target_compile_options(resample_peer PRIVATE -O3)
target_link_libraries(resample_peer PRIVATE m)
set_target_properties(resample_peer PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${built})
add_dependencies(bench resample_peer)

find_program(KERNELC_ISPC ispc PATHS ${PROJECT_BINARY_DIR}/ispc/bin)
if(KERNELC_ISPC)
  # One object for each target, and one that picks the widest at run time.
  set(objects peers.o peers_sse4.o peers_avx2.o peers_avx512skx.o)
  add_custom_command(
    OUTPUT ${objects}
    COMMAND ${KERNELC_ISPC} ${CMAKE_CURRENT_SOURCE_DIR}/peers/core.ispc -o peers.o -O2 --pic --wno-perf
            --target=sse4-i32x4,avx2-i32x8,avx512skx-i32x16
    DEPENDS peers/core.ispc
    VERBATIM)
  add_library(ispc_peers MODULE EXCLUDE_FROM_ALL ${objects})
  set_target_properties(ispc_peers PROPERTIES LINKER_LANGUAGE C PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${built})
  add_dependencies(bench ispc_peers)
endif()

find_package(absl QUIET)
if(absl_FOUND)
  add_library(abseil_map MODULE EXCLUDE_FROM_ALL peers/abseil_map.cpp)
  target_compile_options(abseil_map PRIVATE -O3 -DNDEBUG -Wno-deprecated-builtins)
  target_link_libraries(abseil_map PRIVATE absl::flat_hash_map)
  # A bundle has Abseil's libraries beside this one.
  target_link_options(abseil_map PRIVATE LINKER:--as-needed,--disable-new-dtags)
  set_target_properties(abseil_map PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${built} BUILD_RPATH $ORIGIN)
  add_dependencies(bench abseil_map)
endif()
