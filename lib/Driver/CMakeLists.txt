kernelc_library(KernelcDriver MLIR
  SOURCES Depfile.cpp Driver.cpp MlirDiagnostics.cpp ModuleFiles.cpp OutputFiles.cpp PassThreads.cpp
  DEPENDS KernelcBackend KernelcEmitHost KernelcIRGen KernelcNative KernelcToolchain)
