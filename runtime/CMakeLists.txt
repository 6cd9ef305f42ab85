add_library(KernelcRuntimeObjects OBJECT
  src/add.c
  src/arena.c
  src/array.c
  src/call.c
  src/copy.c
  src/cpu_claims.c
  src/cpu_launch.c
  src/cpu_private_adds.c
  src/cpu_run.c
  src/cpu_stream.c
  src/cuda_add.c
  src/cuda_driver.c
  src/cuda_geometry.c
  src/cuda_launch.c
  src/cuda_module.c
  src/cuda_piece.c
  src/cuda_products.c
  src/cuda_slices.c
  src/cuda_stream.c
  src/cuda_tensor_map.c
  src/cuda_texture.c
  src/cuda_texture_copy.c
  src/derivative.c
  src/dlpack.c
  src/error.c
  src/join.c
  src/map.c
  src/memory.c
  src/module.c
  src/overlap.c
  src/pool.c
  src/stream.c
  src/tape.c
  src/tape_backward.c
  src/tape_check.c
  src/tape_plan.c
  src/tape_record.c
  src/tape_shadows.c
  src/texture.c
  src/view_set.c
)
target_include_directories(KernelcRuntimeObjects PRIVATE include)
target_compile_definitions(KernelcRuntimeObjects PRIVATE _GNU_SOURCE)
target_compile_options(KernelcRuntimeObjects PRIVATE -fno-semantic-interposition)
set_target_properties(KernelcRuntimeObjects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# The library should stay small. Of these a launch runs only short loops, which gain nothing by unrolling.
set_source_files_properties(
  src/arena.c src/array.c src/cuda_add.c src/cuda_driver.c src/cuda_geometry.c src/cuda_module.c src/cuda_piece.c
  src/cuda_products.c src/cuda_slices.c src/cuda_stream.c src/cuda_tensor_map.c src/cuda_texture.c
  src/cuda_texture_copy.c src/derivative.c src/dlpack.c src/error.c src/join.c src/map.c src/memory.c src/module.c
  src/tape.c src/tape_backward.c src/tape_check.c src/tape_plan.c src/tape_record.c src/tape_shadows.c src/texture.c
  src/view_set.c
  PROPERTIES COMPILE_OPTIONS -Os)

add_library(kernelc_rt STATIC $<TARGET_OBJECTS:KernelcRuntimeObjects>)
add_library(kernelc_rt_shared SHARED $<TARGET_OBJECTS:KernelcRuntimeObjects>)
set_target_properties(kernelc_rt_shared PROPERTIES OUTPUT_NAME kernelc_rt)
target_link_options(kernelc_rt_shared PRIVATE LINKER:-z,defs)
add_library(kernelc::runtime ALIAS kernelc_rt)
add_library(kernelc::runtime_shared ALIAS kernelc_rt_shared)

foreach(library kernelc_rt kernelc_rt_shared)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  # Modules need the math library, though the runtime itself does not.
  target_link_libraries(${library} PUBLIC pthread ${CMAKE_DL_LIBS} INTERFACE m)
endforeach()
