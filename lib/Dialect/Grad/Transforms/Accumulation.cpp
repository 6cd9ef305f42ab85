#include "Accumulation.h"

#include "Structure.h"
#include "kernelc/Dialect/Array/IR/Views.h"

using namespace mlir;

namespace kernelc::grad {

static bool buffersIgnoreOrder(Operation *loop, const Slice &slice) {
  DenseSet<const void *> read, added;
  auto identify = [](Value shadow) -> const void * {
    Value root = array::rootOf(shadow);
    return root.getDefiningOp<array::FromAddressOp>() ? nullptr : root.getAsOpaquePointer();
  };
  bool ignoreOrder = true;
  loop->walk([&](LinearOpInterface op) {
    if (!slice.contains(op.getOperation()))
      return;
    if (isa<ReadOp, MultiplyOp>(op))
      read.insert(identify(op->getOperand(0)));
    if (auto product = dyn_cast<MultiplyOp>(*op))
      added.insert(identify(product.getSums()));
    else if (isa<AddOp>(op))
      added.insert(identify(op->getOperand(1)));
    else if (isa<WriteOp>(op))
      ignoreOrder &= isLocal(op->getOperand(1)) && loop->isAncestor(array::rootOf(op->getOperand(1)).getDefiningOp());
    else if (isa<OpaqueOp>(op))
      op->walk([&](array::NativeCallOp call) { ignoreOrder &= !llvm::is_contained(call.getWrites(), true); });
  });
  return ignoreOrder && llvm::none_of(read, [&](const void *buffer) { return added.contains(buffer); });
}

/// Follows a carried tangent through sums, branches and loops. Each value on the way must hold it exactly once on every
/// path, and go nowhere else.
static Value resultIfOnlyAddedTo(LoopLikeOpInterface loop, Value carried, const Slice &slice) {
  SetVector<Value> chain;
  chain.insert(carried);
  SetVector<Value> results;
  for (size_t next = 0; next < chain.size(); ++next) {
    for (OpOperand &use : chain[next].getUses()) {
      Operation *user = use.getOwner();
      SmallVector<Value, 2> destinations =
          isa<SumOp>(user) ? SmallVector<Value, 2>{user->getResult(0)} : destinationsOf(use);
      if (destinations.empty() && slice.contains(user))
        return nullptr;
      for (Value destination : destinations)
        if (slice.contains(destination))
          (destination.getDefiningOp() == loop ? results : chain).insert(destination);
    }
  }

  auto holdsItOnce = [&](Value value) {
    auto isInChain = [&](Value source) { return chain.contains(source); };
    if (auto sum = value.getDefiningOp<SumOp>())
      return llvm::count_if(sum->getOperands(), isInChain) == 1;
    if (value == carried)
      return isInChain(sourcesOf(value).back());
    return llvm::all_of(sourcesOf(value), isInChain);
  };
  return results.size() == 1 && llvm::all_of(chain, holdsItOnce) ? results.front() : nullptr;
}

std::optional<SmallVector<Value>> resultsIfOnlyAccumulating(LoopLikeOpInterface loop, ValueRange carried,
                                                            const Slice &slice) {
  auto results = llvm::map_to_vector(carried, [&](Value tangent) { return resultIfOnlyAddedTo(loop, tangent, slice); });
  if (llvm::is_contained(results, nullptr) || !buffersIgnoreOrder(loop, slice))
    return std::nullopt;
  return results;
}

} // namespace kernelc::grad
