#include "Operands.h"
#include "Products.h"
#include "Updates.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_FOLDTRANSPOSES
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// The one write of a tile that only tensor cores read.
array::StoreOp onlyStoreTo(array::LocalOp tile) {
  auto others = llvm::filter_to_vector(tile->getUsers(), [](Operation *user) {
    auto product = dyn_cast<ProductOp>(user);
    return !product || !usesTensorCores(product);
  });
  bool isOperand = tile.getType().getElementSize() == halfBytes && !tile->hasOneUse();
  return isOperand && others.size() == 1 ? dyn_cast<array::StoreOp>(others.front()) : nullptr;
}

/// The tile that `store` transposes, if that stays as it is for as long as the copy lives.
array::LocalOp sourceOf(array::StoreOp store, array::LocalOp copy) {
  auto each = dyn_cast<EachOp>(store->getParentOp());
  auto load = store.getValue().getDefiningOp<array::LoadOp>();
  auto source = load ? load.getView().getDefiningOp<array::LocalOp>() : nullptr;
  if (!source || !isOwnElement(each, copy.getShape(), store.getIndices()) || each->getBlock() != copy->getBlock() ||
      source->getBlock() != copy->getBlock() || !llvm::equal(llvm::reverse(source.getShape()), copy.getShape()) ||
      !llvm::equal(llvm::reverse(load.getIndices()), store.getIndices()))
    return nullptr;
  bool isSettled = llvm::all_of(source->getUsers(), [&](Operation *user) {
    return isa<array::LoadOp, ProductOp>(user) ||
           (isa<array::StoreOp>(user) && each->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(each));
  });
  return isSettled ? source : nullptr;
}

void fold(array::LocalOp copy) {
  array::StoreOp store = onlyStoreTo(copy);
  array::LocalOp source = store ? sourceOf(store, copy) : nullptr;
  if (!source)
    return;
  Operation *each = store->getParentOp(), *load = store.getValue().getDefiningOp();
  store.erase();
  if (load->use_empty())
    load->erase();
  if (isOpTriviallyDead(each))
    each->erase();

  for (OpOperand &use : llvm::make_early_inc_range(copy->getUses())) {
    StringRef mark = use.getOperandNumber() == 0 ? lhsTransposedMark : rhsTransposedMark;
    if (!use.getOwner()->removeAttr(mark))
      use.getOwner()->setAttr(mark, UnitAttr::get(copy.getContext()));
    use.set(source);
  }
  copy.erase();
}

struct FoldTransposes : impl::FoldTransposesBase<FoldTransposes> {
  void runOnOperation() override {
    SetVector<array::LocalOp> operands;
    getOperation().walk([&](ProductOp product) {
      operands.insert(programLocalOf(product.getLhs()));
      operands.insert(programLocalOf(product.getRhs()));
    });
    llvm::for_each(operands, fold);
  }
};

} // namespace
} // namespace kernelc::tile
