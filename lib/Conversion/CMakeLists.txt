kernelc_library(KernelcConversion MLIR
  SOURCES
    Bricks.cpp
    ConvertToMachine.cpp
    ConvertToPlans.cpp
    GridLoops.cpp
    MapCalls.cpp
    MapToRows.cpp
    MapToThreads.cpp
    Packing.cpp
    SlotFunction.cpp
    Tallies.cpp
    TextureAccesses.cpp
  DEPENDS KernelcAnalysis
)
