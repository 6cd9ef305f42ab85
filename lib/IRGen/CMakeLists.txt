kernelc_library(KernelcIRGen MLIR
  SOURCES EmitArrays.cpp EmitExprs.cpp EmitFunction.cpp EmitLoops.cpp EmitModule.cpp EmitPlaces.cpp EmitStmts.cpp
          Frontend.cpp ScalarBuilder.cpp Slots.cpp
  DEPENDS KernelcDialect KernelcSema)
# Each of these short files would parse the dialect's header anew.
set_target_properties(KernelcIRGen PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)
