#include "Reordering.h"

#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc::machine {

/// How far apart, in ops, the parts of one access may be.
constexpr int maxDistance = 4000;

static bool mayCollide(AccessOpInterface moved, AccessOpInterface other, MayOverlap mayOverlap) {
  auto isAddressed = [](Value base) { return !isa<PointerType>(base.getType()) || escapes(base); };
  if (isa<PointerType>(moved.getBase().getType()) && other.getBase().getDefiningOp<LocalOp>())
    return false;
  if (moved.getBase() != other.getBase())
    return isAddressed(moved.getBase()) && isAddressed(other.getBase());
  return mayOverlap(moved, other);
}

static bool mustStayInOrder(Operation *moved, Operation *other, MayOverlap mayOverlap) {
  auto load = dyn_cast<LoadOp>(moved);
  if (isa<array::CheckOp>(other))
    return load != nullptr;
  if (isa<CallOp, BarrierOp, TogetherOp, LoadMatricesOp>(other))
    return !load || !load.getInvariant();
  auto access = dyn_cast<AccessOpInterface>(other);
  if (!access || (load && (load.getInvariant() || isa<LoadOp, WideLoadOp, LanesLoadOp>(other))))
    return false;
  return mayCollide(cast<AccessOpInterface>(moved), access, mayOverlap);
}

/// Whether an access may change places with every op from `first` to `last`.
static bool canCross(Operation *moved, Operation *first, Operation *last, MayOverlap mayOverlap) {
  int distance = 0;
  auto visit = [&](Operation *op) {
    bool isBlocked = ++distance > maxDistance || (op != moved && mustStayInOrder(moved, op, mayOverlap));
    return isBlocked ? WalkResult::interrupt() : WalkResult::advance();
  };
  return llvm::none_of(llvm::make_range(first->getIterator(), std::next(last->getIterator())),
                       [&](Operation &between) { return between.walk(visit).wasInterrupted(); });
}

AccessOpInterface meetingPlace(ArrayRef<Operation *> parts, MayOverlap mayOverlap) {
  auto [first, last] = std::ranges::minmax(parts, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  bool isLoad = isa<LoadOp>(first);
  for (Operation *part : parts)
    if (!canCross(part, isLoad ? first : part, isLoad ? part : last, mayOverlap))
      return nullptr;
  return cast<AccessOpInterface>(isLoad ? first : last);
}

} // namespace kernelc::machine
