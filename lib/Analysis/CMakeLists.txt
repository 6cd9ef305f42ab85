kernelc_library(KernelcAnalysis MLIR
  SOURCES
    AddReach.cpp
    AffineForms.cpp
    Alignment.cpp
    FloatBounds.cpp
    Invariance.cpp
    JoinableAxes.cpp
    Locations.cpp
    MemoryUse.cpp
    Ownership.cpp
    Polynomial.cpp
    Prover.cpp
    RangeConditions.cpp
    RangeFacts.cpp
    Shifts.cpp
    Size.cpp
    Uniformity.cpp
  DEPENDS KernelcDialect
)
