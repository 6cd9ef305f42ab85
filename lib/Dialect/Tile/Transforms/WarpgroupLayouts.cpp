#include "WarpgroupLayouts.h"

#include "Operands.h"
#include "Products.h"
#include "Updates.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::tile {

constexpr unsigned y = 0, x = 1;
constexpr int64_t registersOfBlock = 65536;
constexpr int64_t registersOfThread = 256;

std::optional<LinearLayout> warpgroupLayout(ArrayRef<int64_t> shape, int64_t threads) {
  if (shape[y] < warpgroupRows || threads < warpgroupSize)
    return std::nullopt;
  LinearLayout layout{
      SmallVector<int64_t>(shape), {{x, 1}, {y, 8}}, {{x, 2}, {x, 4}, {y, 1}, {y, 2}, {y, 4}, {y, 16}, {y, 32}}};
  auto ofGroup = llvm::map_to_vector(shape, paddedForTensorCores);
  for (int64_t groups = 1; groups * warpgroupSize < threads; groups *= 2) {
    unsigned axis = ofGroup[y] > warpgroupRows ? y : x;
    if (axis == x && ofGroup[x] <= maxPanelWidth)
      return std::nullopt;
    layout.threadBits.push_back({axis, ofGroup[axis] /= 2});
  }
  for (int64_t weight = 8; weight < ofGroup[x]; weight *= 2)
    layout.registerBits.push_back({x, weight});
  for (int64_t weight = warpgroupRows; weight < ofGroup[y]; weight *= 2)
    layout.registerBits.push_back({y, weight});

  // Three warpgroups are only given a tile that suits them.
  if (!llvm::isPowerOf2_64(threads)) {
    layout.fittedAxis = y;
    return shape[y] * warpgroupSize == threads * warpgroupRows ? std::optional(layout) : std::nullopt;
  }
  // The sums of a `wgmma` cannot spill, so they may take only half of the registers.
  if (2 * layout.registerCount() > std::min(registersOfThread, registersOfBlock / threads))
    return std::nullopt;
  return layout;
}

WarpgroupLayouts::WarpgroupLayouts(array::KernelOp kernel) {
  if (!kernel->hasAttr(machine::hopperMark))
    return;
  int64_t threads = kernel->getAttrOfType<IntegerAttr>(warpsMark).getInt() * machine::warpSize;
  kernel.walk([&](ProductOp product) {
    ArrayRef<int64_t> shape = matrixShapeOf(product.getSums());
    if (usesTensorCores(product) && !of(shape))
      if (std::optional<LinearLayout> layout = warpgroupLayout(shape, threads))
        layouts.push_back(*layout);
  });

  for (const LinearLayout &sums : llvm::to_vector(layouts)) {
    LinearLayout column = sums.without(x);
    column.shape[x] = 1;
    for (LinearLayout::Bit &bit : column.threadBits)
      if (bit.axis == x)
        bit = {};
    if (keepsRows(sums.shape) && !of(column.shape) && canCopyColumns(kernel, column.shape))
      layouts.push_back(column);
  }
}

const LinearLayout *WarpgroupLayouts::of(ArrayRef<int64_t> shape) const {
  const auto *found = llvm::find_if(layouts, [&](const LinearLayout &each) { return ArrayRef(each.shape) == shape; });
  return found != layouts.end() ? found : nullptr;
}

bool WarpgroupLayouts::keepsRows(ArrayRef<int64_t> shape) const {
  const LinearLayout *layout = of(shape);
  return layout && shape[x] > 1 && layout->threadBits.back().axis == y;
}

bool WarpgroupLayouts::isToOwnRow(Operation *user, array::LocalOp column) const {
  auto each = user->getParentOfType<EachOp>();
  auto access = dyn_cast<array::AccessOpInterface>(user);
  return each && (isa<array::LoadOp>(user) || Update::match(user)) && keepsRows(each.getShape()) &&
         column.getShape().equals({each.getShape()[y], 1}) && access.getView() == column.getResult() &&
         access.getIndices()[y] == each.getBody()->getArgument(y);
}

/// A step that writes columns runs once for each copy, so it must have no other effect. Nor may anything else write
/// them.
bool WarpgroupLayouts::canCopyColumns(array::KernelOp kernel, ArrayRef<int64_t> shape) const {
  auto writesColumn = [&](Operation *op) {
    auto access = dyn_cast<array::AccessOpInterface>(op);
    auto local = isa<array::StoreOp>(op) || Update::match(op) ? programLocalOf(access.getView()) : nullptr;
    return local && local.getShape() == shape && access.getView() == local.getResult() &&
           isOwnElement(op->getParentOfType<EachOp>(), shape, access.getIndices());
  };
  auto isRepeatable = [&](Operation *op) {
    return WalkResult(success(op->getNumRegions() != 0 || isMemoryEffectFree(op) || writesColumn(op) ||
                              isa<array::LoadOp, array::CheckOp, array::AssumeOp>(op)));
  };
  auto visit = [&](array::LocalOp local) {
    if (!programLocalOf(local) || local.getShape().take_back(2) != shape)
      return WalkResult::advance();
    return WalkResult(success(llvm::all_of(local->getUsers(), [&](Operation *user) {
      return isa<array::LoadOp>(user) || isToOwnRow(user, local) ||
             (writesColumn(user) && !user->getParentOfType<EachOp>().walk(isRepeatable).wasInterrupted());
    })));
  };
  return !kernel.walk(visit).wasInterrupted();
}

} // namespace kernelc::tile
