kernelc_library(KernelcConversion MLIR
  SOURCES
    BorderRows.cpp
    Bricks.cpp
    ConvertToMachine.cpp
    ConvertToPlans.cpp
    GridLoops.cpp
    MapCalls.cpp
    MapToRows.cpp
    MapToThreads.cpp
    Packing.cpp
    SlotFunction.cpp
    StoreLead.cpp
    Tallies.cpp
    TextureAccesses.cpp
    ThreadShare.cpp
  DEPENDS KernelcAnalysis
)
