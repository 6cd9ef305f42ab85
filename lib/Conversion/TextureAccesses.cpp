#include "TextureAccesses.h"

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace kernelc {
namespace {

/// One scalar of a texture or a surface.
class Texel {
public:
  Texel(IndexBuilder &builder, array::AccessOpInterface access, Value object)
      : builder(builder), object(object), texture(access.getView().getDefiningOp<array::ShapedOp>()),
        type(texture.getType().getElementType()), rank(texture.getTexelRank().value_or(0)) {
    auto narrow = [&](Value index) { return builder.cast(index, builder.getI32Type()); };
    indices.assign(3, builder.constant(0, builder.getI32Type()));
    channel = indices.front();
    llvm::transform(llvm::reverse(access.getIndices().take_front(rank)), indices.begin(), narrow);
    if (access.getIndices().size() > rank) {
      channel = narrow(access.getIndices().back());
      channelCount = getConstantIntValue(texture.getExtents().back()).value_or(1);
    }
  }

  /// The whole texel is read, so that the loads of its channels become one.
  Value load() {
    SmallVector<Value> channels = texture.getSurface() ? loadFromSurface() : fetch();
    Value result = channels.front();
    for (int64_t number = 1; number < channelCount; ++number) {
      Value isChosen = builder.compare(arith::CmpIPredicate::eq, channel, builder.constant(number, channel.getType()));
      result = builder.createOrFold<arith::SelectOp>(isChosen, channels[number], result);
    }
    if (result.getType() == type)
      return result;
    return isa<FloatType>(type) ? arith::TruncFOp::create(builder, type, result) : builder.cast(result, type);
  }

  void store(Value value) {
    machine::SurfaceStoreOp::create(builder, object, builder.add(builder.multiply(indices[0], channelCount), channel),
                                    indices[1], indices[2], value, rank);
  }

private:
  SmallVector<Value> loadFromSurface() {
    return machine::SurfaceLoadOp::create(builder, SmallVector<Type>(channelCount, type), object,
                                          builder.multiply(indices[0], channelCount), indices[1], indices[2], rank)
        .getValues();
  }

  SmallVector<Value> fetch() {
    Type real = builder.getF32Type();
    Value half = arith::ConstantOp::create(builder, builder.getF32FloatAttr(0.5F));
    auto centres = llvm::map_to_vector(ArrayRef(indices).take_front(rank), [&](Value index) -> Value {
      return arith::AddFOp::create(builder, arith::SIToFPOp::create(builder, real, index), half);
    });
    SmallVector<Type> types(channelCount, isa<FloatType>(type) ? real : builder.getI32Type());
    return machine::FetchOp::create(builder, types, object, centres).getChannels();
  }

  IndexBuilder &builder;
  Value object;
  array::ShapedOp texture;
  Type type;
  unsigned rank;
  /// x, y and z.
  SmallVector<Value> indices;
  Value channel;
  int64_t channelCount = 1;
};

} // namespace

void convertTexelAccess(IndexBuilder &builder, array::AccessOpInterface op, Value object) {
  Texel texel(builder, op, object);
  if (auto store = dyn_cast<array::StoreOp>(op.getOperation()))
    texel.store(store.getValue());
  else
    op->getResult(0).replaceAllUsesWith(texel.load());
}

void convertSample(IndexBuilder &builder, array::SampleOp sample, Value object) {
  sample.replaceAllUsesWith(
      machine::FetchOp::create(builder, sample.getResultTypes(), object, sample.getCoordinates()));
}

} // namespace kernelc
