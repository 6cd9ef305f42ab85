#include "HarmlessSides.h"

#include "LaneMapper.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"

using namespace mlir;

namespace kernelc::machine {

/// Of the work that a step may do in vain, with that for the offsets.
constexpr int64_t maxHarmlessCost = 64;

/// The index of a neighbouring row is known not to wrap only within its branch. In 64 bits it cannot anywhere, so its
/// offset still follows from that of the point's own row.
static void addAfterWidening(WidenOp widen) {
  IndexBuilder builder(widen);
  if (Operation *sum = exactSumUnder(widen))
    widen.replaceAllUsesWith(buildWideSum(builder, widen, sum->getOperand(0), sum->getOperand(1)));
}

void markHarmlessSides(scf::ForOp points, const Uniformity &uniformity) {
  auto isHarmless = [&](Operation &op) {
    auto load = dyn_cast<LoadOp>(op);
    return load ? uniformity.isUniform(load.getBase()) && uniformity.strideOf(load.getOffset()) == 1
                : op.getNumRegions() == 0 && isPure(&op);
  };
  points.walk([&](scf::IfOp branch) {
    if (uniformity.isUniform(branch.getCondition()) || branch->hasAttr(interiorMark) ||
        !areComputableOutside(branch.getCondition(), points, points.getInductionVar()))
      return;
    for (Block *side : {branch.thenBlock(), branch.elseBlock()}) {
      if (!side || !llvm::all_of(*side, isHarmless) ||
          llvm::sum_of(llvm::map_range(llvm::make_pointer_range(*side), costOf)) > maxHarmlessCost)
        continue;
      side->getTerminator()->setAttr(harmlessSideMark, UnitAttr::get(branch.getContext()));
      for (auto widen : side->getOps<WidenOp>())
        if (uniformity.isUniform(widen))
          addAfterWidening(widen);
      for (Operation &op : *side)
        if (uniformity.areUniform(op.getResults()))
          allowWrapping(&op);
    }
  });
}

} // namespace kernelc::machine
