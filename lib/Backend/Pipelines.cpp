#include "kernelc/Backend/Pipelines.h"

#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"
#include "kernelc/Dialect/HashMap/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace kernelc {

static void addCleanup(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

/// Floats are fused before derivatives are made, so that a backward pass rounds as its forward pass did.
static void addCanonicalForm(OpPassManager &passes) {
  passes.addPass(tile::createExpandTileOps());
  passes.addPass(tile::createFuseTiles());
  passes.addPass(tile::createBufferizeTiles());
  passes.addPass(array::createResolveViews());
  passes.addPass(grad::createProtectExtremes());
  addCleanup(passes);
  passes.addPass(array::createContractFloats());
}

static void addDerivatives(OpPassManager &passes) {
  OpPassManager &before = passes.nest<array::KernelOp>();
  before.addPass(grad::createUnpairViews());
  before.addPass(grad::createExpandGradients());
  passes.addPass(grad::createMarkResiduals());

  OpPassManager &kernel = passes.nest<array::KernelOp>();
  kernel.addPass(grad::createCheckActivity());
  kernel.addPass(grad::createLinearize());
  kernel.addPass(grad::createLowerTangents());
  kernel.addPass(grad::createTranspose());
  passes.addPass(grad::createStoreResiduals());

  OpPassManager &after = passes.nest<array::KernelOp>();
  after.addPass(grad::createGuardAbsent());
  after.addPass(grad::createEraseGrad());
}

static void addSimplification(OpPassManager &passes) {
  passes.addPass(array::createResolveViews());
  passes.addPass(array::createFlattenBranches());
  addCleanup(passes);
  passes.addPass(array::createUnfoldGrid());
  passes.addPass(array::createSinkShortAxes());
  passes.addPass(array::createUnrollShortLoops());
  addCleanup(passes);
  passes.addPass(array::createOrderAxes());
}

static void addVariantOptimization(OpPassManager &passes) {
  passes.addPass(tile::createMergeSteps());
  passes.addPass(createCSEPass());
  passes.addPass(array::createHoistInvariants());
  passes.addPass(array::createUnwrapRemainders());
  passes.addPass(array::createProveChecks());
  passes.addPass(array::createSimplifyIntegers());
  addCleanup(passes);
  passes.addPass(array::createFlattenBranches());
  addCleanup(passes);
  passes.addPass(array::createClassifyAdds());
  passes.addPass(hashmap::createClassifyMaps());
}

void addOptimization(OpPassManager &passes) {
  passes.addPass(array::createInlineCalls());
  addCanonicalForm(passes.nest<array::KernelOp>());
  addDerivatives(passes);
  addSimplification(passes.nest<array::KernelOp>());
  passes.addPass(array::createSpecialize());
  addVariantOptimization(passes.nest<array::KernelOp>());
}

void addPlanLowering(OpPassManager &passes) {
  passes.addPass(createConvertToPlans());
  passes.addNestedPass<machine::FuncOp>(machine::createExpandArithmetic());
}

void addTilePreparation(OpPassManager &kernel) {
  kernel.addPass(tile::createIsolateEffects());
  kernel.addPass(tile::createFoldTransposes());
  kernel.addPass(tile::createExpandDerivativeProducts({.gpu = true}));
}

void addCudaLowering(OpPassManager &passes) {
  passes.addPass(array::createGatherAdds());
  passes.addPass(tile::createJoinPrograms());
  passes.addNestedPass<array::KernelOp>(tile::createLoadAhead());
  passes.addNestedPass<array::KernelOp>(tile::createOrderPrograms());
  passes.addPass(tile::createSplitPrograms());
  passes.addPass(tile::createSpecializeForHopper());
  OpPassManager &kernel = passes.nest<array::KernelOp>();
  kernel.addPass(array::createWidenRows());
  kernel.addPass(array::createMarkShifts());
  kernel.addPass(array::createSkipIdleLoads());
  kernel.addPass(array::createSplitBorders());
  kernel.addPass(array::createChooseFilters({.hardware = true}));
  kernel.addPass(tile::createBatchPrograms());
  addTilePreparation(kernel);
  kernel.addPass(tile::createFuseResiduals());
  kernel.addPass(tile::createSliceProducts());
  kernel.addPass(tile::createNumberPrograms());
  kernel.addPass(tile::createPipelineProducts());
  kernel.addPass(tile::createDistributeTiles());

  passes.addPass(createConvertToMachine({.narrowOffsets = true, .textureUnits = true}));
  OpPassManager &function = passes.nest<machine::FuncOp>();
  function.addPass(createCSEPass());
  function.addPass(machine::createPredicateLoads());
  function.addPass(createMapToThreads());
  function.addPass(machine::createPrivatizeSums({.gpu = true}));
  function.addPass(machine::createRotateTrips());
  function.addPass(machine::createJamPoints());
  function.addPass(machine::createUnrollStreams());
  function.addPass(createCSEPass());
  function.addPass(machine::createCombineAccesses());
  function.addPass(machine::createCombineTexels());
  function.addPass(machine::createCopyAsynchronously());
  addCleanup(function);
  function.addPass(machine::createOverlapTrips());
  function.addPass(createTallyAdds());
  function.addPass(machine::createLoadFirst());
  function.addPass(machine::createOvertakeSlowPaths());
  function.addPass(machine::createExpandArithmetic({.gpu = true}));
  function.addPass(machine::createShareDivisors());
  function.addPass(machine::createSteerAssembler());
  function.addPass(machine::createStartEarly());
}

void addCpuLowering(OpPassManager &passes, unsigned registerBits) {
  // Without masks the borders of a gather would be slow.
  if (registerBits >= 256)
    passes.addPass(array::createGatherAdds({.cpu = true}));
  OpPassManager &kernel = passes.nest<array::KernelOp>();
  kernel.addPass(array::createSkipIdleLoads());
  kernel.addPass(array::createSplitBorders());
  kernel.addPass(array::createChooseFilters());
  kernel.addPass(tile::createExpandDerivativeProducts());
  kernel.addPass(tile::createLoopOverTiles());

  passes.addPass(createConvertToMachine({.prefetchMaps = true}));
  OpPassManager &function = passes.nest<machine::FuncOp>();
  function.addPass(createMapToRows({.registerBits = registerBits}));
  function.addPass(createCSEPass());
  function.addPass(machine::createPrivatizeSums());
  function.addPass(machine::createExpandArithmetic());
  function.addPass(machine::createPrefetchWindows());
  // No canonicalisation follows: it would bring in vector ops that the printer does not know.
  function.addPass(machine::createVectorize({.registerBits = registerBits}));
  function.addPass(machine::createJoinLaneSums({.registerBits = registerBits}));
  function.addPass(createCSEPass());
}

} // namespace kernelc
