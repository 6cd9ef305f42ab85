#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_FLATTENBRANCHES
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxCost = 16;

bool isCheapArithmetic(scf::IfOp branch) {
  if (branch.getNumResults() == 0)
    return false;
  auto canRunAnyway = [](Operation &op) { return op.getNumRegions() == 0 && isPure(&op); };
  return llvm::all_of(*branch.thenBlock(), canRunAnyway) && llvm::all_of(*branch.elseBlock(), canRunAnyway) &&
         costOf(branch) <= maxCost;
}

void flatten(scf::IfOp branch) {
  for (Block *side : {branch.thenBlock(), branch.elseBlock()})
    for (Operation &op : llvm::make_early_inc_range(side->without_terminator()))
      op.moveBefore(branch);

  OpBuilder builder(branch);
  Value condition = branch.getCondition();
  for (auto [result, whenTrue, whenFalse] :
       llvm::zip(branch.getResults(), branch.thenYield().getOperands(), branch.elseYield().getOperands()))
    result.replaceAllUsesWith(arith::SelectOp::create(builder, branch.getLoc(), condition, whenTrue, whenFalse));
  branch.erase();
}

/// `&&` and `||` arrive as choices between booleans, but the analyses know them as `and` and `or`.
void replaceByLogic(arith::SelectOp choice) {
  OpBuilder builder(choice);
  Location loc = choice.getLoc();
  Value condition = choice.getCondition(), whenTrue = choice.getTrueValue(), whenFalse = choice.getFalseValue();
  auto negated = [&] {
    return arith::XOrIOp::create(builder, loc, condition, arith::ConstantIntOp::create(builder, loc, 1, 1));
  };
  Value logic;
  if (matchPattern(whenFalse, m_Zero()))
    logic = arith::AndIOp::create(builder, loc, condition, whenTrue);
  else if (matchPattern(whenTrue, m_One()))
    logic = arith::OrIOp::create(builder, loc, condition, whenFalse);
  else if (matchPattern(whenTrue, m_Zero()))
    logic = arith::AndIOp::create(builder, loc, negated(), whenFalse);
  else if (matchPattern(whenFalse, m_One()))
    logic = arith::OrIOp::create(builder, loc, negated(), whenTrue);
  else
    return;
  choice.replaceAllUsesWith(logic);
  choice.erase();
}

struct FlattenBranches : impl::FlattenBranchesBase<FlattenBranches> {
  void runOnOperation() override {
    getOperation().walk([](scf::IfOp branch) {
      if (isCheapArithmetic(branch))
        flatten(branch);
    });
    getOperation().walk([](arith::SelectOp choice) {
      if (choice.getType().isInteger(1))
        replaceByLogic(choice);
    });
  }
};

} // namespace
} // namespace kernelc::array
