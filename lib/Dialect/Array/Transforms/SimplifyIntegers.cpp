#include "kernelc/Analysis/RangeFacts.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_SIMPLIFYINTEGERS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

class Simplifier {
public:
  void run(KernelOp kernel) {
    facts.walk(kernel, [&](Operation *op) { visit(op); });
    for (auto [op, replacement] : replacements) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
    kernel.walk([](AssumeOp assumption) { assumption.erase(); });
  }

private:
  void visit(Operation *op) {
    if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) && facts.isExact(op->getResult(0))) {
      auto nsw = arith::IntegerOverflowFlagsAttr::get(op->getContext(), arith::IntegerOverflowFlags::nsw);
      op->setAttr(cast<arith::ArithIntegerOverflowFlagsInterface>(op).getIntegerOverflowAttrName(), nsw);
    } else if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
      settle(comparison);
    } else if (auto quotient = dyn_cast<DivOp>(op)) {
      cheapen<arith::DivUIOp, arith::DivSIOp>(quotient);
    } else if (auto remainder = dyn_cast<RemOp>(op)) {
      cheapen<arith::RemUIOp, arith::RemSIOp>(remainder);
    }
  }

  void settle(arith::CmpIOp comparison) {
    for (bool outcome : {true, false})
      if (facts.proves(comparison, outcome))
        return replace<arith::ConstantIntOp>(comparison, outcome, 1);
  }

  /// A positive divisor needs no care for zero or for `MIN / -1`, and an unsigned division is the shorter one.
  template <typename UnsignedOp, typename SignedOp, typename Division>
  void cheapen(Division op) {
    if (!facts.isAtLeast(op.getRhs(), 1))
      return;
    // MLIR takes a remainder to be safe anywhere, so it may be moved past the test that made its divisor positive.
    IndexBuilder builder(op);
    Value divisor = op.getRhs();
    if (isa<RemOp>(op) && !matchPattern(divisor, m_Constant()))
      divisor = builder.max(divisor, builder.constant(1, divisor.getType()));
    if (op.getIsUnsigned() || facts.isAtLeast(op.getLhs(), 0))
      replace<UnsignedOp>(op, op.getLhs(), divisor);
    else
      replace<SignedOp>(op, op.getLhs(), divisor);
  }

  /// The walk is past the new op, and the old one stays until it ends.
  template <typename NewOp, typename... Arguments>
  void replace(Operation *op, Arguments... arguments) {
    OpBuilder builder(op);
    replacements.emplace_back(op, NewOp::create(builder, op->getLoc(), arguments...));
  }

  RangeFacts facts;
  SmallVector<std::pair<Operation *, Value>> replacements;
};

struct SimplifyIntegers : impl::SimplifyIntegersBase<SimplifyIntegers> {
  void runOnOperation() override { Simplifier().run(getOperation()); }
};

} // namespace
} // namespace kernelc::array
