// Spells a few things in the way that the tools of CUDA 13.0 handle well. None changes what a kernel means.

#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_STEERASSEMBLER
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

bool isExtreme(Value value) { return isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(value.getDefiningOp()); }
bool isClamp(Value value) { return isExtreme(value) && llvm::any_of(value.getDefiningOp()->getOperands(), isExtreme); }

/// For sm_90, `max(min(x, last), 0) == x` can become one instruction with the wrong answer. So the test becomes one of
/// order: neither operand of the clamp is beyond `x`, and one of them reaches it.
void expandTestOfClamp(arith::CmpIOp test) {
  Value clamp = test.getLhs(), other = test.getRhs();
  if (!isClamp(clamp))
    std::swap(clamp, other);
  if (!isClamp(clamp) || !llvm::is_contained({Predicate::eq, Predicate::ne}, test.getPredicate()))
    return;
  IndexBuilder builder(test);
  Operation *outer = clamp.getDefiningOp();
  Predicate isWithin = isa<arith::MaxSIOp>(outer) ? Predicate::sle : Predicate::sge;
  Value first = outer->getOperand(0), second = outer->getOperand(1);
  Value within = builder.compare(isWithin, first, other), reaches = builder.compare(isWithin, other, first);
  within = builder.both(within, builder.compare(isWithin, second, other));
  reaches = builder.either(reaches, builder.compare(isWithin, other, second));
  Value result = builder.both(within, reaches);
  if (test.getPredicate() == Predicate::ne)
    result = arith::XOrIOp::create(builder, result, builder.constant(1, result.getType()));
  test.replaceAllUsesWith(result);
  test.erase();
}

/// A masked load is inline assembly. NVRTC would add the constant to the array's start, and lose the shared address.
void moveConstantIntoLoad(LoadOp load) {
  auto sum = load.getOffset().getDefiningOp<arith::AddIOp>();
  std::optional<int64_t> further = sum ? getConstantIntValue(sum.getRhs()) : std::nullopt;
  if (!load.getMask() || !further || !sum.getType().isInteger(64) || !llvm::isUInt<16>(*further))
    return;
  load.getOffsetMutable().assign(sum.getLhs());
  load->setAttr(furtherMark, Builder(load).getI64IntegerAttr(*further));
  if (sum.use_empty())
    sum.erase();
}

/// Time goes to an inner loop, which can be copied alone, so copies of an outer one would only be slow to compile. But
/// what rules them out would rule out unrolling too.
void limitCopies(scf::ForOp loop) {
  auto stopAtLongLoop = [](LoopLikeOpInterface inner) {
    auto counted = dyn_cast<scf::ForOp>(*inner);
    return WalkResult(success(counted && constantTrips(counted)));
  };
  if (auto copies = loop->getAttrOfType<IntegerAttr>(unrollMark); copies && copies.getInt() > 1)
    loop->removeAttr(singleCopyMark);
  else if (loop.getBody()->walk(stopAtLongLoop).wasInterrupted())
    loop->setAttr(singleCopyMark, UnitAttr::get(loop.getContext()));
}

struct SteerAssembler : impl::SteerAssemblerBase<SteerAssembler> {
  void runOnOperation() override {
    getOperation().walk(expandTestOfClamp);
    getOperation().walk(moveConstantIntoLoad);
    getOperation().walk(limitCopies);
  }
};

} // namespace
} // namespace kernelc::machine
