kernelc_library(KernelcDialect MLIR
  SOURCES
    Array/IR/ArrayDialect.cpp
    Array/IR/ArrayFolds.cpp
    Array/IR/ArrayOps.cpp
    Array/IR/Views.cpp
    Grad/IR/GradDialect.cpp
    Grad/IR/TangentBuilder.cpp
    Grad/IR/Transposes.cpp
    HashMap/IR/HashMapDialect.cpp
    Machine/IR/MachineDialect.cpp
    Tile/IR/TileDialect.cpp
)

kernelc_library(KernelcTransforms MLIR
  SOURCES
    Array/Transforms/BoundsChecks.cpp
    Array/Transforms/ChooseFilters.cpp
    Array/Transforms/ClassifyAdds.cpp
    Array/Transforms/ContractFloats.cpp
    Array/Transforms/FlattenBranches.cpp
    Array/Transforms/HoistAdds.cpp
    Array/Transforms/HoistInvariants.cpp
    Array/Transforms/InlineCalls.cpp
    Array/Transforms/OrderAxes.cpp
    Array/Transforms/ProveChecks.cpp
    Array/Transforms/ResolveViews.cpp
    Array/Transforms/SimplifyIntegers.cpp
    Array/Transforms/SinkShortAxes.cpp
    Array/Transforms/Specialize.cpp
    Array/Transforms/SplitBorders.cpp
    Array/Transforms/UnrollShortLoops.cpp
    HashMap/Transforms/ClassifyMaps.cpp
    Machine/Transforms/CombineAccesses.cpp
    Machine/Transforms/CombineAdds.cpp
    Machine/Transforms/CombineTexels.cpp
    Machine/Transforms/CopyAsynchronously.cpp
    Machine/Transforms/ExpandArithmetic.cpp
    Machine/Transforms/JamPoints.cpp
    Machine/Transforms/LaneControlFlow.cpp
    Machine/Transforms/LaneMapper.cpp
    Machine/Transforms/OverlapTrips.cpp
    Machine/Transforms/PrivatizeSums.cpp
    Machine/Transforms/SinkAdds.cpp
    Machine/Transforms/StageStreams.cpp
    Machine/Transforms/UnrollStreams.cpp
    Machine/Transforms/Vectorize.cpp
  DEPENDS KernelcAnalysis
)

kernelc_library(KernelcDerivatives MLIR
  SOURCES
    Grad/Rules/ArithRules.cpp
    Grad/Rules/ArrayRules.cpp
    Grad/Rules/GradRules.cpp
    Grad/Rules/MathRules.cpp
    Grad/Transforms/Accumulation.cpp
    Grad/Transforms/Activity.cpp
    Grad/Transforms/CheckActivity.cpp
    Grad/Transforms/Checkpoints.cpp
    Grad/Transforms/EraseGrad.cpp
    Grad/Transforms/ExpandGradients.cpp
    Grad/Transforms/GuardAbsent.cpp
    Grad/Transforms/Linearize.cpp
    Grad/Transforms/LowerTangents.cpp
    Grad/Transforms/MarkResiduals.cpp
    Grad/Transforms/ProtectExtremes.cpp
    Grad/Transforms/Recomputer.cpp
    Grad/Transforms/ReverseLoop.cpp
    Grad/Transforms/Slice.cpp
    Grad/Transforms/StoreResiduals.cpp
    Grad/Transforms/Structure.cpp
    Grad/Transforms/Transpose.cpp
    Grad/Transforms/Transposer.cpp
    Grad/Transforms/UnpairViews.cpp
    Grad/Transforms/Versions.cpp
  DEPENDS KernelcTransforms
)

kernelc_library(KernelcTiles MLIR
  SOURCES
    Tile/Transforms/Barriers.cpp
    Tile/Transforms/BufferizeTiles.cpp
    Tile/Transforms/BulkCopies.cpp
    Tile/Transforms/DistributeTiles.cpp
    Tile/Transforms/Dots.cpp
    Tile/Transforms/EachDistributor.cpp
    Tile/Transforms/EdgeCopies.cpp
    Tile/Transforms/ExpandTileOps.cpp
    Tile/Transforms/FoldTransposes.cpp
    Tile/Transforms/FuseTiles.cpp
    Tile/Transforms/IsolateEffects.cpp
    Tile/Transforms/LinearLayout.cpp
    Tile/Transforms/LoopOverTiles.cpp
    Tile/Transforms/MergeSteps.cpp
    Tile/Transforms/Networks.cpp
    Tile/Transforms/Operands.cpp
    Tile/Transforms/OrderPrograms.cpp
    Tile/Transforms/PipelineProducts.cpp
    Tile/Transforms/Placement.cpp
    Tile/Transforms/Products.cpp
    Tile/Transforms/SpecializeForHopper.cpp
    Tile/Transforms/TensorCores.cpp
    Tile/Transforms/Updates.cpp
    Tile/Transforms/WarpgroupLayouts.cpp
    Tile/Transforms/WarpgroupProducts.cpp
  DEPENDS KernelcAnalysis
)
