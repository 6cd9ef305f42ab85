#include "Adds.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/Branches.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

using namespace mlir;

namespace kernelc::machine {

bool canBeDelayed(AddOp add) {
  if (isHalf(add.getScalarType()) || add->hasAttr(rareAddMark))
    return false;
  if (add.getSharing() == array::Sharing::Neighbours)
    return true;
  Value base = add.getBase();
  return add->getParentOfType<FuncOp>().getFast() && isArgument(base) && !escapes(base) &&
         llvm::all_of(base.getUsers(), llvm::IsaPred<AddOp, WideAddOp, PrefetchOp, AddressOp>);
}

/// The side that an add comes from yields its value, and the other side zero.
static void sinkOutOf(scf::IfOp original, ArrayRef<AddOp> adds) {
  scf::IfOp branch =
      withMoreResults(original, llvm::map_to_vector(adds, [](AddOp add) { return add.getScalarType(); }));
  IndexBuilder builder(branch);
  Operation *next = branch->getNextNode();
  for (auto [sunk, result] : llvm::zip(adds, branch.getResults().take_back(adds.size()))) {
    AddOp add = sunk;
    moveOutside({add.getBase(), add.getOffset()}, branch);
    Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(add.getScalarType()));
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
      yield.getResultsMutable().append(yield->getBlock() == add->getBlock() ? add.getValue() : zero);
    add.getValueMutable().assign(result);
    add->moveBefore(next);
  }
}

void sinkAdds(Block &block, function_ref<bool(AddOp)> isWanted) {
  for (scf::IfOp branch : llvm::to_vector(block.getOps<scf::IfOp>())) {
    SmallVector<AddOp> adds;
    for (Region &region : branch->getRegions()) {
      for (Block &side : region)
        sinkAdds(side, isWanted);
      llvm::copy_if(region.getOps<AddOp>(), std::back_inserter(adds), [&](AddOp add) {
        return isWanted(add) && canBeDelayed(add) && areComputableOutside({add.getBase(), add.getOffset()}, branch);
      });
    }
    if (!adds.empty())
      sinkOutOf(branch, adds);
  }
}

} // namespace kernelc::machine
