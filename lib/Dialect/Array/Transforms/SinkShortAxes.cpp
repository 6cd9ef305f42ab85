#include "kernelc/Dialect/Array/IR/Views.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_SINKSHORTAXES
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxShortAxis = 4;

bool isShort(Value lower, Value upper) {
  std::optional<int64_t> first = getConstantIntValue(lower), end = getConstantIntValue(upper);
  return first && end && *first < *end && uint64_t(*end) - uint64_t(*first) <= maxShortAxis;
}

void sinkLastAxis(KernelOp kernel) {
  GridOp grid = kernel.getGrid();
  kernel.setAxisOrder(ArrayRef(kernel.getUserAxes()).drop_back());

  Block *body = grid.getBody();
  BlockArgument index = body->getArguments().back();
  OpBuilder builder(grid);
  Value one = buildInteger(builder, grid.getLoc(), 1, index.getType());
  builder.setInsertionPointToStart(body);
  auto loop = scf::ForOp::create(builder, grid.getLoc(), grid.getLower().back(), grid.getUpper().back(), one);
  Block *loopBody = loop.getBody();
  loopBody->getOperations().splice(loopBody->begin(), body->getOperations(), std::next(loop->getIterator()),
                                   body->end());
  index.replaceAllUsesWith(loop.getInductionVar());

  unsigned axis = index.getArgNumber();
  body->eraseArgument(axis);
  grid->eraseOperand(grid->getNumOperands() - 1);
  grid->eraseOperand(axis);
}

struct SinkShortAxes : impl::SinkShortAxesBase<SinkShortAxes> {
  void runOnOperation() override {
    // A tile program has lanes and threads of its own.
    if (getOperation()->hasAttr(tile::programMark))
      return;
    GridOp grid = getOperation().getGrid();
    while (grid.getLower().size() > 1 && isShort(grid.getLower().back(), grid.getUpper().back()))
      sinkLastAxis(getOperation());
  }
};

} // namespace
} // namespace kernelc::array
