#include "SeparableAxes.h"

#include "Products.h"
#include "Updates.h"

using namespace mlir;

namespace kernelc::tile {

static ArrayRef<int64_t> shapeOfOwner(Axis axis) {
  auto each = dyn_cast<EachOp>(axis.first);
  return each ? each.getShape() : cast<array::LocalOp>(axis.first).getShape();
}

int64_t extentOf(Axis axis) { return shapeOfOwner(axis)[axis.second]; }

void setExtent(Axis axis, int64_t extent) {
  SmallVector<int64_t> shape = withExtent(shapeOfOwner(axis), axis.second, extent);
  if (auto each = dyn_cast<EachOp>(axis.first))
    each.setShape(shape);
  else
    cast<array::LocalOp>(axis.first).setShape(shape);
}

SeparableAxes::SeparableAxes(array::GridOp grid) {
  grid.getBody()->walk([&](Operation *op) {
    auto access = dyn_cast<array::AccessOpInterface>(op);
    auto load = dyn_cast<array::LoadOp>(op);
    if (auto local = dyn_cast<array::LocalOp>(op)) {
      addLocal(local);
    } else if (auto product = dyn_cast<ProductOp>(op)) {
      addProduct(product);
    } else if (access && array::rootOf(access.getView()).getDefiningOp<array::LocalOp>()) {
      if (array::LocalOp tile = programLocalOf(access.getView()))
        addAccess(access, tile);
    } else if (access && access.getView().getDefiningOp<array::ShapedOp>()) {
      if (!load || !load.getInvariant())
        accessesToWritten[access.getView()].push_back(access);
    } else {
      hasOtherEffects |=
          load ? !load.getInvariant()
               : op->getNumRegions() == 0 && !isMemoryEffectFree(op) && !isa<array::CheckOp, array::AssumeOp>(op);
    }
  });
}

void SeparableAxes::addLocal(array::LocalOp local) {
  hasOtherEffects |=
      programLocalOf(local) && !llvm::all_of(local->getUsers(), llvm::IsaPred<array::AccessOpInterface, ProductOp>);
}

void SeparableAxes::addAccess(array::AccessOpInterface access, array::LocalOp local) {
  auto each = access->getParentOfType<EachOp>();
  ValueRange element = each ? each.getBody()->getArguments() : ValueRange();
  SmallVector<bool> isKept(element.size());
  OperandRange indices = access.getIndices();
  for (unsigned axis : llvm::seq(indices.size())) {
    unsigned own = llvm::find(element, indices[axis]) - element.begin();
    if (own == element.size() || each.getShape()[own] != local.getShape()[axis]) {
      crossed.insert({local, axis});
      continue;
    }
    classes.unionSets({local, axis}, {each, own});
    ownIndices.insert(&access->getOpOperand(indices.getBeginOperandIndex() + axis));
    isKept[own] = true;
  }
  // A reduction or a scatter would see only its part's elements.
  for (unsigned own : llvm::seq(element.size()))
    if (!isKept[own] && !isa<array::LoadOp>(access))
      crossed.insert({each, own});
}

void SeparableAxes::addProduct(ProductOp product) {
  Operation *lhs = programLocalOf(product.getLhs()), *rhs = programLocalOf(product.getRhs());
  sums.push_back(programLocalOf(product.getSums()));
  classes.unionSets({sums.back(), 0}, {lhs, 0});
  classes.unionSets({sums.back(), 1}, {rhs, 1});
  // An operand's padding lies at the end of the whole.
  for (unsigned axis : {0U, 1U})
    if (matrixShapeOf(product->getOperand(axis))[axis] != matrixShapeOf(product.getSums())[axis])
      crossed.insert({sums.back(), axis});
  crossed.insert({lhs, 1});
  crossed.insert({rhs, 0});
}

std::optional<WrittenWindow> SeparableAxes::windowOf(array::AccessOpInterface access, Axis axis) const {
  auto isCut = [&](Value index) {
    auto own = dyn_cast<BlockArgument>(index);
    return own && classes.isEquivalent({own.getOwner()->getParentOp(), own.getArgNumber()}, axis);
  };
  auto isSettled = [&](Value offset) {
    return isa<array::KernelOp, array::GridOp>(offset.getParentBlock()->getParentOp());
  };
  auto array = access.getView().getDefiningOp<array::ShapedOp>();
  for (auto [number, index] : llvm::enumerate(access.getIndices())) {
    if (isCut(index))
      return WrittenWindow{array, number, nullptr};
    if (auto sum = index.getDefiningOp<arith::AddIOp>())
      for (unsigned side : {0U, 1U})
        if (isCut(sum->getOperand(side)) && isSettled(sum->getOperand(1 - side)))
          return WrittenWindow{array, number, sum->getOperand(1 - side)};
  }
  return std::nullopt;
}

/// They do if all have the element's index on the same axis of the array, at one offset for the whole program.
bool SeparableAxes::keepsPartsApart(ArrayRef<array::AccessOpInterface> accesses, Axis axis) const {
  auto windows = llvm::map_to_vector(accesses, [&](array::AccessOpInterface access) { return windowOf(access, axis); });
  return windows.front() && llvm::all_equal(windows);
}

SmallVector<WrittenWindow> SeparableAxes::writesAlong(unsigned axisOfSums) const {
  SmallVector<WrittenWindow> windows;
  for (const auto &[view, accesses] : accessesToWritten)
    if (std::optional<WrittenWindow> window = windowOf(accesses.front(), {sums.front(), axisOfSums}))
      windows.push_back(*window);
  return windows;
}

SmallVector<Axis> SeparableAxes::cutWith(unsigned axisOfSums) const {
  if (hasOtherEffects || sums.empty())
    return {};
  Axis first = {sums.front(), axisOfSums};
  SmallVector<Axis> axes(classes.members(first));
  DenseSet<Operation *> owners;
  // A product without the axis would be repeated in every part.
  bool canCut =
      llvm::all_of(axes, [&](Axis axis) { return !crossed.contains(axis) && owners.insert(axis.first).second; }) &&
      llvm::all_of(sums, [&](Operation *other) { return classes.isEquivalent({other, axisOfSums}, first); }) &&
      llvm::all_of(accessesToWritten, [&](const auto &array) { return keepsPartsApart(array.second, first); });
  return canCut ? axes : SmallVector<Axis>();
}

} // namespace kernelc::tile
