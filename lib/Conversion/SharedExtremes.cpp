#include "SharedExtremes.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc {

/// Whether nothing can tell if it is made later.
static bool canBeDelayed(machine::AtomicOp atomic) {
  using enum array::AtomicKind;
  auto isExtreme = [](Operation *user) {
    auto other = dyn_cast<machine::AtomicOp>(user);
    return other ? other.use_empty() && llvm::is_contained({Min, Max, UnsignedMin, UnsignedMax}, other.getKind())
                 : isa<machine::AddressOp>(user);
  };
  // The least and the greatest may lie in one array, but not in one element.
  auto commutes = [&](Operation *user) {
    auto other = dyn_cast<machine::AtomicOp>(user);
    std::optional<int64_t> own = getConstantIntValue(atomic.getOffset());
    return !other || other.getKind() == atomic.getKind() ||
           (own && other.getType() == atomic.getType() &&
            getConstantIntValue(other.getOffset()).value_or(*own) != *own);
  };
  Value base = atomic.getBase();
  return machine::isArgument(base) && !machine::escapes(base) && llvm::all_of(base.getUsers(), isExtreme) &&
         llvm::all_of(base.getUsers(), commutes);
}

void findSharedExtremes(array::GridOp grid) {
  ValueRange indices = grid.getBody()->getArguments();
  grid.walk([&](machine::AtomicOp atomic) {
    if (indices.empty() || machine::isHalf(atomic.getType()) || !canBeDelayed(atomic))
      return;
    if (areComputableOutside(atomic.getOffset(), grid))
      atomic.setSharing(array::Sharing::Grid);
    else if (areComputableOutside(atomic.getOffset(), grid, indices.drop_back()))
      atomic.setSharing(array::Sharing::Row);
  });
}

} // namespace kernelc
