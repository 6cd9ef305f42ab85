kernelc_executable(kernelc-opt MLIR SOURCES kernelc-opt.cpp DEPENDS KernelcBackend)
