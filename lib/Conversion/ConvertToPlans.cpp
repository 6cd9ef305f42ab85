#include "SlotFunction.h"
#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_CONVERTTOPLANS
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

/// Saturates, so that a count which i64 cannot hold is refused for its size.
Value countPoints(IndexBuilder &builder, Value lower, Value upper) {
  Type wide = builder.getI64Type();
  lower = builder.cast(lower, wide);
  Value count = builder.createOrFold<arith::SubIOp>(builder.max(builder.cast(upper, wide), lower), lower);
  return upper.getType() == wide ? arith::MinUIOp::create(builder, count, builder.constant(INT64_MAX, wide)) : count;
}

/// A fast variant gathers texels by 32-bit offsets, which on the CPU takes half the instructions.
Value hasNarrowOffsets(IndexBuilder &builder, array::ShapedOp texture) {
  Type wide = builder.getI64Type();
  Value scalars = builder.constant(1, wide);
  for (Value extent : texture.getExtents())
    scalars = builder.createOrFold<arith::MulIOp>(scalars, builder.cast(extent, wide));
  return builder.compare(arith::CmpIPredicate::ule, scalars, builder.constant(INT32_MAX, wide));
}

/// Fills in the results that `kc_plan` describes.
void convertToPlan(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  IndexBuilder builder(grid);
  Type wide = builder.getI64Type();
  SlotFunction plan(kernel, kernel.getUserName() + "_plan", wide);
  Block *body = plan.function.getBody();
  builder.setInsertionPoint(grid);

  Value mayBeFast = builder.constant(kernel.getFast(), builder.getI1Type());
  for (auto preference : llvm::make_early_inc_range(body->getOps<array::PreferOp>())) {
    mayBeFast = builder.both(preference.getCondition(), mayBeFast);
    preference.erase();
  }
  for (SlotFunction::Array &argument : plan.arrays)
    if (argument.sampler)
      mayBeFast = builder.both(hasNarrowOffsets(builder, argument.shaped), mayBeFast);
  SmallVector<Value> results = {builder.createOrFold<arith::ExtUIOp>(wide, mayBeFast)};
  for (auto [lower, upper] : llvm::zip(grid.getLower(), grid.getUpper()))
    results.push_back(countPoints(builder, lower, upper));
  for (SlotFunction::Array &argument : plan.arrays)
    for (Value extent : argument.shaped.getExtents())
      results.push_back(builder.cast(extent, wide));
  for (auto demand : llvm::make_early_inc_range(body->getOps<array::DemandOp>())) {
    results.push_back(demand.getBytes());
    demand.erase();
  }

  Value pointer = builder.named(body->addArgument(machine::PointerType::get(wide), kernel.getLoc()), "results");
  for (auto [position, result] : llvm::enumerate(results))
    machine::StoreOp::create(builder, result, pointer, builder.constant(int64_t(position), builder.getI32Type()),
                             Value());

  grid.erase();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isa<array::ShapedOp>(op) || isOpTriviallyDead(&op))
      op.erase();
}

struct ConvertToPlans : impl::ConvertToPlansBase<ConvertToPlans> {
  void runOnOperation() override {
    // The fast variant comes first, and its prologue has all that the general one's has.
    StringRef planned;
    for (auto kernel : llvm::make_early_inc_range(getOperation().getOps<array::KernelOp>())) {
      if (std::exchange(planned, kernel.getUserName()) != kernel.getUserName())
        convertToPlan(kernel);
      kernel.erase();
    }
  }
};

} // namespace
} // namespace kernelc
