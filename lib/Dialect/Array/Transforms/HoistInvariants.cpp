#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/Transforms/BoundsChecks.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_HOISTINVARIANTS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

/// A division stays behind its check, from which the range of its result follows.
bool canRunAnywhere(Operation *op) { return op->getNumRegions() == 0 && isPure(op) && !isa<DivOp, RemOp>(op); }

bool canRunAheadOfFirstTrip(Operation *op) {
  if (auto check = dyn_cast<CheckOp>(op))
    return check.getKind() != CheckKind::Assertion;
  if (auto load = dyn_cast<LoadOp>(op))
    return load.getInvariant();
  return op->getNumRegions() == 0 && isPure(op);
}

/// Whether the user may have meant it to keep later accesses from being made at all.
bool guardsWhatFollows(Operation *op) {
  auto guards = [](CheckOp check) {
    bool isAboutOneAccess = check.getKind() == CheckKind::Index || check.getKind() == CheckKind::Division;
    return isAboutOneAccess ? WalkResult::advance() : WalkResult::interrupt();
  };
  return op->walk(guards).wasInterrupted();
}

/// Wraps the loop in a branch that is taken if the loop runs at all.
void guard(scf::ForOp loop) {
  OpBuilder builder(loop);
  Location loc = loop.getLoc();
  auto less = loop.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt;
  Value runs = arith::CmpIOp::create(builder, loc, less, loop.getLowerBound(), loop.getUpperBound());
  auto branch =
      scf::IfOp::create(builder, loc, loop.getResultTypes(), runs, /*addThenBlock=*/true, /*addElseBlock=*/true);
  branch->setAttr(loopGuardMark, builder.getUnitAttr());
  loop.replaceAllUsesWith(branch);
  loop->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  builder.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(builder, loc, loop.getResults());
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, loc, loop.getInitArgs());
}

void hoist(Operation *loop, Block &block, function_ref<bool(Operation *)> mayMove, function_ref<void()> beforeMoving) {
  bool isGuarded = false, leftCheckBehind = false;
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    bool isInvariant = llvm::all_of(op.getOperands(), [&](Value operand) { return isDefinedOutside(operand, loop); });
    if (!isInvariant || !mayMove(&op) || (isGuarded && isa<LoadOp, CheckOp>(op))) {
      isGuarded = isGuarded || guardsWhatFollows(&op);
      leftCheckBehind |= isa<CheckOp>(op);
      continue;
    }
    beforeMoving();
    op.moveBefore(loop);
    // That may have been the load's own, against a slice whose length the loop changes.
    if (auto load = dyn_cast<LoadOp>(op); load && leftCheckBehind)
      insertBoundsChecks(load);
  }
}

struct HoistInvariants : impl::HoistInvariantsBase<HoistInvariants> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        hoist(loop, *loop.getBody(), canRunAnywhere, [] {});
        bool isGuarded = false;
        hoist(loop, *loop.getBody(), canRunAheadOfFirstTrip, [&] {
          if (!std::exchange(isGuarded, true))
            guard(loop);
        });
      } else if (auto repeat = dyn_cast<scf::WhileOp>(op)) {
        hoist(repeat, *repeat.getBeforeBody(), canRunAheadOfFirstTrip, [] {});
        hoist(repeat, *repeat.getAfterBody(), canRunAnywhere, [] {});
      }
    });
  }
};

} // namespace
} // namespace kernelc::array
