kernelc_library(KernelcDialect MLIR
  SOURCES
    Array/IR/ArrayDialect.cpp
    Array/IR/ArrayFolds.cpp
    Array/IR/ArrayOps.cpp
    Array/IR/Views.cpp
    Grad/IR/GradDialect.cpp
    Grad/IR/Transposes.cpp
    Machine/IR/MachineDialect.cpp
)

kernelc_library(KernelcTransforms MLIR
  SOURCES
    Array/Transforms/ClassifyAdds.cpp
    Array/Transforms/ContractFloats.cpp
    Array/Transforms/FlattenBranches.cpp
    Array/Transforms/HoistInvariants.cpp
    Array/Transforms/InlineCalls.cpp
    Array/Transforms/OrderAxes.cpp
    Array/Transforms/ProveChecks.cpp
    Array/Transforms/ResolveViews.cpp
    Array/Transforms/SimplifyIntegers.cpp
    Array/Transforms/SinkShortAxes.cpp
    Array/Transforms/Specialize.cpp
    Array/Transforms/UnrollShortLoops.cpp
    Machine/Transforms/CombineAccesses.cpp
    Machine/Transforms/ExpandArithmetic.cpp
    Machine/Transforms/JamPoints.cpp
    Machine/Transforms/LaneControlFlow.cpp
    Machine/Transforms/LaneMapper.cpp
    Machine/Transforms/PrivatizeSums.cpp
    Machine/Transforms/UnrollStreams.cpp
    Machine/Transforms/Vectorize.cpp
  DEPENDS KernelcAnalysis
)
