kernelc_library(KernelcBackend MLIR
  SOURCES Backend.cpp KernelDescription.cpp Pipelines.cpp
  DEPENDS KernelcConversion KernelcDerivatives KernelcEmitSource KernelcTiles
)
