#include "Products.h"
#include "ProgramThreads.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_SPECIALIZEFORHOPPER
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// None if no product would be done by warpgroups.
std::optional<int64_t> chooseHopperThreads(array::KernelOp kernel) {
  SmallVector<ArrayRef<int64_t>> shapes;
  auto addProduct = [&](Value operand, Value sums) {
    if (holdsHalves(operand) && matrixShapeOf(sums)[0] >= warpgroupRows)
      shapes.push_back(matrixShapeOf(sums));
  };
  kernel.walk([&](ProductOp product) { addProduct(product.getLhs(), product.getSums()); });
  kernel.walk([&](DerivativeProductOp product) { addProduct(product.getSlopes(), product.getSums()); });
  if (shapes.empty())
    return std::nullopt;

  // Of two warpgroups, one keeps the tensor cores busy while the other does the rest.
  bool fillsTwo = llvm::all_of(shapes, [](ArrayRef<int64_t> shape) { return shape[0] > warpgroupRows; });
  int64_t threads = chooseThreads(kernel);
  if (!kernel->hasAttr(warpsMark))
    threads = std::max(threads, fillsTwo ? 2 * warpgroupSize : warpgroupSize);
  if (llvm::none_of(shapes, [&](ArrayRef<int64_t> shape) { return warpgroupLayout(shape, threads).has_value(); }))
    return std::nullopt;
  return threads;
}

struct SpecializeForHopper : impl::SpecializeForHopperBase<SpecializeForHopper> {
  void runOnOperation() override {
    for (auto kernel : llvm::make_early_inc_range(getOperation().getOps<array::KernelOp>())) {
      std::optional<int64_t> threads = kernel.getFast() ? chooseHopperThreads(kernel) : std::nullopt;
      if (!threads) {
        if (kernel->hasAttr(machine::fineMark) || kernel->hasAttr(machine::joinedMark))
          kernel.erase();
        continue;
      }
      OpBuilder builder(kernel);
      // Other GPUs do without the variants that cut or join programs, which spares compiling them twice.
      array::KernelOp variant = kernel;
      if (!kernel->hasAttr(machine::partsMark) && !kernel->hasAttr(machine::joinedMark)) {
        variant = cast<array::KernelOp>(builder.clone(*kernel));
        variant.setSymName((kernel.getUserName() + ".hopper").str());
      }
      variant->setAttr(machine::hopperMark, builder.getUnitAttr());
      variant->setAttr(warpsMark, builder.getI32IntegerAttr(int32_t(*threads / machine::warpSize)));
      if (variant->hasAttr(machine::joinedMark) && !fitsSharedMemory(variant))
        variant.erase();
    }
  }
};

} // namespace
} // namespace kernelc::tile
