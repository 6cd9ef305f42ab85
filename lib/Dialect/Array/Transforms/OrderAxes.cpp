#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/Views.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_ORDERAXES
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

/// A scatter costs more than a gather. An add counts least: along another axis it may become a reduction.
int weightOf(AccessOpInterface access) {
  if (isa<StoreOp>(access))
    return 4;
  return isa<LoadOp>(access) ? 2 : 1;
}

/// Weighs the accesses that neighbours along an axis make to neighbouring elements.
int contiguityAlong(BlockArgument axis) {
  Uniformity uniformity(axis);
  int score = 0;
  axis.getOwner()->walk([&](AccessOpInterface access) {
    // Constant indices at the end pick a component.
    ValueRange indices = access.getIndices();
    while (!indices.empty() && matchPattern(indices.back(), m_Constant()))
      indices = indices.drop_back();
    if (!indices.empty() && uniformity.isUniform(access.getView()) && uniformity.areUniform(indices.drop_back()) &&
        uniformity.strideOf(indices.back()) == 1)
      score += weightOf(access);
  });
  return score;
}

void moveToEnd(KernelOp kernel, unsigned axis) {
  auto rotate = [&](auto values) {
    std::rotate(values.begin() + axis, values.begin() + axis + 1, values.end());
    return values;
  };
  GridOp grid = kernel.getGrid();
  kernel.setAxisOrder(rotate(kernel.getUserAxes()));
  grid.getLowerMutable().assign(rotate(SmallVector<Value>(grid.getLower())));
  grid.getUpperMutable().assign(rotate(SmallVector<Value>(grid.getUpper())));

  Block *body = grid.getBody();
  BlockArgument index = body->getArgument(axis);
  index.replaceAllUsesWith(body->addArgument(index.getType(), index.getLoc()));
  body->eraseArgument(axis);
}

struct OrderAxes : impl::OrderAxesBase<OrderAxes> {
  void runOnOperation() override {
    Block::BlockArgListType axes = getOperation().getGrid().getBody()->getArguments();
    if (axes.size() < 2)
      return;
    SmallVector<int> scores = llvm::map_to_vector(axes, contiguityAlong);
    int *best = llvm::max_element(scores);
    if (*best > scores.back())
      moveToEnd(getOperation(), best - scores.begin());
  }
};

} // namespace
} // namespace kernelc::array
