#include "Rule.h"

using namespace mlir;

namespace kernelc::grad {

static bool isFloat(Value value) { return isa<FloatType>(value.getType()); }

/// An array without a buffer is a constant, and what is written to it is not wanted.
template <typename Op>
static void linearizeAdd(Op op, TangentBuilder &d) {
  if (Value shadow = d.shadowOf(op.getView()); shadow && d.of(op.getValue()))
    AddOp::create(d.builder, d.of(op.getValue()), shadow, op.getIndices());
}

static void linearizeNative(array::NativeCallOp call, TangentBuilder &d) {
  SmallVector<Value> tangents, shadows;
  SmallVector<int32_t> shadowed;
  SmallVector<Type> gradientTypes, resultTypes;
  for (auto [number, argument] : llvm::enumerate(call.getArguments())) {
    if (isFloat(argument)) {
      tangents.push_back(d.orZero(argument));
      gradientTypes.push_back(derivativeType(argument.getType()));
    } else if (Value shadow = d.shadowOf(argument)) {
      shadows.push_back(shadow);
      shadowed.push_back(int32_t(number));
    }
  }
  auto floatResults = llvm::filter_to_vector(ValueRange(call.getResults()), isFloat);
  for (Value result : floatResults)
    resultTypes.push_back(TangentBuilder::typeFor(result.getType()));

  auto opaque = OpaqueOp::create(d.builder, resultTypes, tangents);
  OpBuilder::InsertionGuard guard(d.builder);
  Block *body = d.builder.createBlock(&opaque.getRegion());
  for (auto [result, tangent] : llvm::zip(floatResults, opaque.getResults())) {
    body->addArgument(derivativeType(result.getType()), call.getLoc());
    d.set(result, tangent);
  }
  auto adjoint =
      array::NativeCallOp::create(d.builder, gradientTypes, call.getCallee(), array::Section::Adjoint,
                                  call.getArguments(), call.getWrites(), body->getArguments(), shadows, shadowed);
  YieldOp::create(d.builder, adjoint.getResults());
}

void registerArrayRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, array::ArrayDialect *) {
    addLocallyConstant<array::ToIntegerOp, array::PrintOp>(context);
    addTangent<array::LoadOp>(context, [](array::LoadOp op, TangentBuilder &d) -> Value {
      return ReadOp::create(d.builder, TangentBuilder::typeFor(op.getType()), d.shadowOf(op.getView()),
                            op.getIndices());
    });
    addRule<array::SampleOp>(context, [](array::SampleOp op, TangentBuilder &d) {
      for (auto [channel, exact] : llvm::zip_equal(op.getChannels(), op.getExact()))
        d.set(channel, d.of(exact));
    });
    addRule<array::StoreOp>(context, [](array::StoreOp op, TangentBuilder &d) {
      if (Value shadow = d.shadowOf(op.getView()))
        WriteOp::create(d.builder, d.orZero(op.getValue()), shadow, op.getIndices(), d.contestedStores.contains(op));
    });
    addRule<array::AccumulateOp>(context, [](array::AccumulateOp op, TangentBuilder &d) { linearizeAdd(op, d); });
    // The activity check lets only an add through, and only if its result is unused.
    addRule<array::AtomicOp>(context, [](array::AtomicOp op, TangentBuilder &d) { linearizeAdd(op, d); });
    addRule<array::NativeCallOp>(context, [](array::NativeCallOp op, TangentBuilder &d) { linearizeNative(op, d); });
  });
}

} // namespace kernelc::grad
