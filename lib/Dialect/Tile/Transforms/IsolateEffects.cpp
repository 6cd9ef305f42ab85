#include "Updates.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_ISOLATEEFFECTS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

void fillWithZeros(array::LocalOp local) {
  TileBuilder builder(local);
  builder.setInsertionPointAfter(local);
  local.setUninitialized(true);
  if (!isa<array::RecordType>(local.getType().getElementType()))
    return builder.fillWithZeros(local.getResult(), local.getShape());
  for (Operation *user : llvm::to_vector(local->getUsers())) {
    if (auto field = dyn_cast<array::FieldOp>(user)) {
      SmallVector<int64_t> shape(local.getShape());
      llvm::append_range(shape, field.getShape());
      builder.fillWithZeros(builder.clone(*field)->getResult(0), shape);
    }
  }
}

/// A load counts if memory may change under it: threads that saw different values could part ways before a barrier.
bool mustRunOnce(Operation *op) {
  if (auto load = dyn_cast<array::LoadOp>(op))
    return !load.getInvariant() && !programLocalOf(load.getView());
  return isa<array::AccessOpInterface, array::WholeViewOpInterface, array::NativeCallOp, array::PrintOp>(op);
}

/// A `tile.each` of one element runs on one thread, and hands its results to the others through memory.
void runOnce(Operation *op) {
  TileBuilder builder(op);
  Values cells = llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Value { return builder.local(type, {}); });
  builder.forEach(1, [&](ValueRange) {
    Operation *copy = builder.clone(*op);
    for (auto [original, result, cell] : llvm::zip(op->getResults(), copy->getResults(), cells))
      if (!original.use_empty())
        array::StoreOp::create(builder, result, cell, ValueRange());
  });
  for (auto [result, cell] : llvm::zip(op->getResults(), cells))
    if (!result.use_empty())
      result.replaceAllUsesWith(array::LoadOp::create(builder, op->getLoc(), cell, ValueRange()));
  op->erase();
}

struct IsolateEffects : impl::IsolateEffectsBase<IsolateEffects> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(programMark))
      return;
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      ops.push_back(op);
      return isa<EachOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    for (Operation *op : ops) {
      if (auto local = dyn_cast<array::LocalOp>(op); local && !local.getUninitialized())
        fillWithZeros(local);
      else if (mustRunOnce(op))
        runOnce(op);
    }
  }
};

} // namespace
} // namespace kernelc::tile
