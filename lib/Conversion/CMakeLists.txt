kernelc_library(KernelcConversion MLIR
  SOURCES
    BorderRows.cpp
    BorderTests.cpp
    BrickLoops.cpp
    Bricks.cpp
    ColumnSums.cpp
    ConvertToMachine.cpp
    ConvertToPlans.cpp
    GridLoops.cpp
    MapCalls.cpp
    MapToRows.cpp
    MapToThreads.cpp
    Packing.cpp
    ResidentThreads.cpp
    RowEnds.cpp
    SharedExtremes.cpp
    ShortRows.cpp
    SlotFunction.cpp
    StoreLead.cpp
    Tallies.cpp
    TextureAccesses.cpp
    ThreadLoops.cpp
    ThreadPoints.cpp
    ThreadShare.cpp
  DEPENDS KernelcAnalysis
)
