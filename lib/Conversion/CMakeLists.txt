kernelc_library(KernelcConversion MLIR
  SOURCES
    ConvertToMachine.cpp
    ConvertToPlans.cpp
    GridLoops.cpp
    MapToRows.cpp
    MapToThreads.cpp
    Packing.cpp
    SlotFunction.cpp
  DEPENDS KernelcAnalysis
)
