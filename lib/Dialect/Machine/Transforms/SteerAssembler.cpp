// Spells two things in the way that `ptxas` of CUDA 13.0 handles well. Neither changes what a kernel means.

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

/// Moves a pure op or a masked load up, with the arithmetic that it needs. Tells whether that was possible.
bool hoist(Operation *op, Operation *place) {
  if (op->getBlock() != place->getBlock() || op->isBeforeInBlock(place))
    return true;
  auto isReady = [&](Value operand) {
    Operation *source = operand.getDefiningOp();
    return !source || source->getBlock() != place->getBlock() || source->isBeforeInBlock(place) ||
           (source->getNumRegions() == 0 && isPure(source) && hoist(source, place));
  };
  if (!llvm::all_of(op->getOperands(), isReady))
    return false;
  op->moveBefore(place);
  return true;
}

/// Short of registers, it starts to add before a stencil's last wide load, and so waits for memory twice. It does not
/// if the single elements beside the row come first.
void loadNarrowFirst(Block &block) {
  Operation *firstWide = nullptr;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto wide = dyn_cast<WideLoadOp>(op); wide && wide.getMask() && !firstWide)
      firstWide = wide;
    else if (auto load = dyn_cast<LoadOp>(op); load && load.getMask() && load.getInvariant() && firstWide)
      hoist(load, firstWide);
    else if (!isa<LoadOp, WideLoadOp>(op) && !isPure(&op))
      firstWide = nullptr;
  }
}

struct SteerAssembler : impl::SteerAssemblerBase<SteerAssembler> {
  void runOnOperation() override {
    getOperation().walk(expandTestOfClamp);
    if (getOperation().getResidentThreads())
      getOperation().walk([](Block *block) { loadNarrowFirst(*block); });
  }
};

} // namespace
} // namespace kernelc::machine
