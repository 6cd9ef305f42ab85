#include "kernelc/Backend/Pipelines.h"

#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace kernelc {

static void addCleanup(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

static void addSimplification(OpPassManager &passes) {
  passes.addPass(array::createResolveViews());
  passes.addPass(array::createFlattenBranches());
  addCleanup(passes);
  passes.addPass(array::createSinkShortAxes());
  passes.addPass(array::createUnrollShortLoops());
  addCleanup(passes);
  passes.addPass(array::createOrderAxes());
  passes.addPass(array::createContractFloats());
}

static void addVariantOptimization(OpPassManager &passes) {
  passes.addPass(createCSEPass());
  passes.addPass(array::createHoistInvariants());
  passes.addPass(array::createProveChecks());
  passes.addPass(array::createSimplifyIntegers());
  addCleanup(passes);
  passes.addPass(array::createFlattenBranches());
  addCleanup(passes);
  passes.addPass(array::createClassifyAdds());
}

void addOptimization(OpPassManager &passes) {
  passes.addPass(array::createInlineCalls());
  addSimplification(passes.nest<array::KernelOp>());
  passes.addPass(array::createSpecialize());
  addVariantOptimization(passes.nest<array::KernelOp>());
}

void addPlanLowering(OpPassManager &passes) {
  passes.addPass(createConvertToPlans());
  passes.addNestedPass<machine::FuncOp>(machine::createExpandArithmetic());
}

void addCudaLowering(OpPassManager &passes) {
  passes.addPass(createConvertToMachine({.narrowOffsets = true}));
  OpPassManager &function = passes.nest<machine::FuncOp>();
  function.addPass(createCSEPass());
  function.addPass(createMapToThreads());
  function.addPass(machine::createPrivatizeSums());
  function.addPass(machine::createJamPoints());
  function.addPass(machine::createUnrollStreams());
  function.addPass(createCSEPass());
  function.addPass(machine::createCombineAccesses());
  addCleanup(function);
  function.addPass(machine::createExpandArithmetic());
}

void addCpuLowering(OpPassManager &passes, unsigned registerBits) {
  passes.addPass(createConvertToMachine());
  OpPassManager &function = passes.nest<machine::FuncOp>();
  function.addPass(createMapToRows());
  function.addPass(createCSEPass());
  function.addPass(machine::createPrivatizeSums());
  function.addPass(machine::createExpandArithmetic());
  // No canonicalisation follows: it would bring in vector ops that the printer does not know.
  function.addPass(machine::createVectorize({.registerBits = registerBits}));
  function.addPass(createCSEPass());
}

} // namespace kernelc
