#include "Placement.h"

#include "Operands.h"
#include "Products.h"
#include "Replicas.h"
#include "Updates.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

static bool holdsSums(array::LocalOp local) {
  return llvm::any_of(local->getUsers(), [&](Operation *user) {
    return isa<ProductOp>(user) && cast<ProductOp>(user).getSums() == local.getResult();
  });
}

/// Axes before those of the `tile.each`, as checkpoints have, must be indexed alike by all its elements. Tensor cores
/// spread all axes of their sums over the threads.
static bool isToOwnElement(Operation *user, array::LocalOp local) {
  auto access = dyn_cast<array::AccessOpInterface>(user);
  auto each = user->getParentOfType<EachOp>();
  if (!access || !each || each->hasAttr(rowCopyMark) || each.getShape().size() > local.getShape().size())
    return false;
  size_t rank = each.getShape().size();
  if (rank < local.getShape().size() && holdsSums(local))
    return false;
  return isOwnElement(each, local.getShape().take_back(rank), access.getIndices().take_back(rank)) &&
         llvm::all_of(access.getIndices().drop_back(rank), [&](Value index) { return isDefinedOutside(index, each); });
}

static bool touchesOtherTile(Operation *access, array::LocalOp local) {
  auto visit = [&](array::AccessOpInterface other) {
    array::LocalOp tile = programLocalOf(other.getView());
    return WalkResult(success(!tile || tile == local));
  };
  return access->getParentOfType<EachOp>().walk(visit).wasInterrupted();
}

/// `wgmma` can take its left operand from registers, which suits one that is computed from earlier sums.
static bool isLhsForRegisters(array::LocalOp local, const WarpgroupLayouts &warpgroups) {
  auto fits = [&](OpOperand &use) {
    auto product = dyn_cast<ProductOp>(use.getOwner());
    if (product)
      return &use == &product.getLhsMutable() && !product->hasAttr(lhsTransposedMark) &&
             warpgroups.keepsRows(matrixShapeOf(product.getSums()));
    return isa<array::StoreOp>(use.getOwner()) && isToOwnElement(use.getOwner(), local) &&
           use.getOwner()->getParentOfType<EachOp>().getShape() == local.getShape() &&
           touchesOtherTile(use.getOwner(), local);
  };
  return warpgroups.keepsRows(local.getShape()) && llvm::all_of(local->getUses(), fits);
}

/// A thread has only two neighbouring sums. Half floats made from them leave through shared memory, to fill wide
/// stores.
static bool isNarrowResult(array::LocalOp local, const WarpgroupLayouts &warpgroups) {
  auto fits = [&](Operation *user) {
    return isa<array::LoadOp, array::StoreOp>(user) && isToOwnElement(user, local) &&
           isa<array::StoreOp>(user) == touchesOtherTile(user, local);
  };
  return local.getType().getElementSize() == halfBytes && warpgroups.of(local.getShape()) &&
         fillsPanels(local.getShape()) && !warpgroups.isColumn(local.getShape()) && !local->use_empty() &&
         llvm::all_of(local->getUsers(), fits);
}

SmallVector<int64_t> shapeInSharedMemory(array::LocalOp local) {
  SmallVector<int64_t> shape(local.getShape());
  if (local->hasAttr(spacedRowsMark))
    shape.back() += machine::wideBytes / local.getType().getElementSize();
  return shape;
}

static int64_t bytesOf(array::LocalOp local) {
  int64_t bytes = llvm::product_of(shapeInSharedMemory(local)) * local.getType().getElementSize();
  return int64_t(llvm::alignTo(std::max<int64_t>(bytes, 1), machine::wideBytes));
}

static int64_t keptBytesOf(array::LocalOp local) {
  auto rows = local->getAttrOfType<IntegerAttr>(keptRowsMark);
  return rows ? bytesOf(local) * rows.getInt() / local.getShape().front() : 0;
}

static Place choosePlace(array::LocalOp local, const WarpgroupLayouts &warpgroups) {
  if (isLhsForRegisters(local, warpgroups))
    return {.spreadShape = SmallVector<int64_t>(local.getShape())};

  SmallVector<ArrayRef<int64_t>> ownShapes;
  bool readsOwn = false, readsOthers = false, writesOthers = false, isOperand = false;
  for (Operation *user : local->getUsers()) {
    bool isLoad = isa<array::LoadOp>(user);
    auto product = dyn_cast<ProductOp>(user);
    if (product ? product.getSums() == local.getResult()
                : warpgroups.isColumn(local.getShape()) && warpgroups.isToOwnRow(user, local)) {
      ownShapes.push_back(local.getShape());
      readsOwn = true;
    } else if (product || local->hasAttr(machine::stagedMark)) {
      readsOthers = isOperand = true;
    } else if (isToOwnElement(user, local) && (isLoad || isa<array::StoreOp>(user) || Update::match(user))) {
      ownShapes.push_back(user->getParentOfType<EachOp>().getShape());
      readsOwn |= !isa<array::StoreOp>(user);
    } else {
      (isLoad ? readsOthers : writesOthers) = true;
    }
  }

  Place place;
  place.isOperand = place.isSwizzled = isOperand;
  if (!writesOthers && !ownShapes.empty() && llvm::all_equal(ownShapes) && (readsOwn || !readsOthers))
    place.spreadShape.assign(ownShapes.front());
  if (!local->use_empty() && (readsOthers || !place.isInRegisters()))
    place.sharedBytes = bytesOf(local);
  return place;
}

Placement::Placement(array::KernelOp kernel) : warpgroups(kernel) {
  int64_t spareBytes = maxResultBytes;
  kernel.walk([&](array::LocalOp local) {
    if (!programLocalOf(local) || isReplica(local))
      return;
    if (local->hasAttr(bulkBufferMark) || (isNarrowResult(local, warpgroups) && bytesOf(local) <= spareBytes)) {
      places[local] = {.spreadShape = {}, .sharedBytes = bytesOf(local), .isSwizzled = true};
      spareBytes -= bytesOf(local);
    } else {
      places[local] = choosePlace(local, warpgroups);
    }
  });
  allocateSharedMemory(kernel);
}

const Place *Placement::of(Value view) const {
  const auto *found = places.find(array::rootOf(view).getDefiningOp<array::LocalOp>());
  return found != places.end() ? &found->second : nullptr;
}

bool Placement::isToRegisters(array::AccessOpInterface access) const {
  const Place *place = of(access.getView());
  if (!place || !place->isInRegisters())
    return false;
  array::LocalOp local = programLocalOf(access.getView());
  return isToOwnElement(access, local) ||
         (warpgroups.isColumn(local.getShape()) && warpgroups.isToOwnRow(access, local));
}

/// An array is alive from its op to the end of the last op of that block which uses it. Each takes the first gap that
/// fits. Those with kept rows go first, and the largest of them last, so that its other rows adjoin the spare memory.
void Placement::allocateSharedMemory(array::KernelOp kernel) {
  DenseMap<Operation *, int64_t> endOf;
  kernel.walk([&](Operation *op) { endOf.try_emplace(op, endOf.size()); });
  auto lastUseOf = [&](array::LocalOp local) {
    int64_t last = 0;
    for (SmallVector<Operation *> users(local->getUsers()); !users.empty();) {
      Operation *user = users.pop_back_val();
      last = std::max(last, endOf[local->getBlock()->findAncestorOpInBlock(*user)]);
      if (isa<array::PickOp, array::SliceOp, array::FieldOp>(user))
        llvm::append_range(users, user->getUsers());
    }
    return last;
  };

  auto locals = llvm::filter_to_vector(places.keys(), [&](array::LocalOp local) { return places[local].sharedBytes; });
  llvm::stable_sort(locals, [&](array::LocalOp a, array::LocalOp b) {
    return keptBytesOf(a) != 0 && (keptBytesOf(b) == 0 || keptBytesOf(a) < keptBytesOf(b));
  });
  struct Taken {
    int64_t offset, bytes, keptBytes, born, lastUse;
    bool isBuffer;
  };
  SmallVector<Taken> taken;
  for (array::LocalOp local : locals) {
    Place &place = places[local];
    Taken own = {
        0, place.sharedBytes, keptBytesOf(local), endOf[local], lastUseOf(local), local->hasAttr(bulkBufferMark)};
    bool isForHardware = (place.isOperand && kernel->hasAttr(machine::hopperMark)) || own.isBuffer;
    int64_t alignment = isForHardware ? swizzleAlignment : 1;
    for (const Taken &other : taken) {
      bool meet = own.keptBytes != 0 || (own.born <= other.lastUse && other.born <= own.lastUse);
      meet |= (own.isBuffer || other.isBuffer) && other.keptBytes == 0;
      int64_t inTheWay = meet ? other.bytes : local->hasAttr(onlyInClustersMark) ? 0 : other.keptBytes;
      if (inTheWay != 0 && other.offset < own.offset + own.bytes)
        own.offset = std::max(own.offset, int64_t(llvm::alignTo(other.offset + inTheWay, alignment)));
    }
    taken.insert(std::ranges::upper_bound(taken, own.offset, {}, &Taken::offset), own);
    place.sharedOffset = own.offset;
    sharedBytes = std::max(sharedBytes, own.offset + own.bytes);
  }
}

bool fitsSharedMemory(array::KernelOp kernel) {
  return Placement(kernel).sharedBytes <=
         (kernel->hasAttr(machine::hopperMark) ? maxHopperSharedBytes : maxSharedBytes);
}

} // namespace kernelc::tile
