find_package(MPI COMPONENTS C)
if(NOT MPI_FOUND)
  message(STATUS "No MPI, so the example heat_mpi is left out")
  return()
endif()

kernelc_add_library(heat SOURCES heat.kc)
add_executable(heat_mpi heat_mpi.c)
target_link_libraries(heat_mpi PRIVATE heat MPI::MPI_C)

function(add_heat_test ranks device)
  string(REGEX REPLACE ":.*" "" place ${device})
  add_test(NAME heat_mpi.${place}.${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                   $<TARGET_FILE:heat_mpi> ${MPIEXEC_POSTFLAGS} --device ${device})
  # The ranks are all on this host, so MPICH is kept to the loopback interface and shared memory.
  set_tests_properties(heat_mpi.${place}.${ranks} PROPERTIES
    ENVIRONMENT "HYDRA_IFACE=lo;UCX_TLS=self,sm" SKIP_RETURN_CODE 77 TIMEOUT 120)
endfunction()

add_heat_test(2 cpu)
add_heat_test(3 cpu) # The middle rank has two neighbours.
if(KERNELC_HAS_CUDA)
  add_heat_test(2 cuda:0)
endif()
