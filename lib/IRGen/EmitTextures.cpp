// Sampling, as loads and arithmetic: that defines its result and its derivative on every device.

#include "Emitter.h"

namespace kernelc::irgen {

using sema::Op;
using Mode = TextureType::AddressMode;

namespace {

/// Up to this magnitude, all arithmetic on whole cells is exact. Coordinates beyond it are taken to lie there.
constexpr float farthest = 1 << 22;

class Sampler {
public:
  Sampler(ScalarBuilder &builder, sema::Type type, Value view)
      : builder(builder), options(*type->texture), texel(type->element), view(view) {}

  /// The axes come in the order of the indices, so x last.
  void addAxis(Value coordinate, Scalar extent) {
    array::AssumeOp::create(builder, builder.apply(Op::Greater, {extent, builder.constant(extent.kind, 0)}).value);
    Scalar size = builder.convert(extent, ScalarKind::F32), position{coordinate, ScalarKind::F32};
    // Whole turns go first, or scaling would take a modest coordinate past the farthest.
    if (options.isNormalized && options.repeats()) {
      Scalar turns = builder.apply(Op::Trunc, apply(Op::Mul, position, real(0.5F)));
      position = apply(Op::Sub, position, apply(Op::Add, turns, turns));
    }
    if (options.isNormalized)
      position = apply(Op::Mul, position, size);
    position = apply(Op::Min, apply(Op::Max, position, real(-farthest)), real(farthest));
    Scalar shifted = options.isNearest ? position : apply(Op::Sub, position, real(0.5F));
    Scalar cell = builder.apply(Op::Floor, shifted);

    Axis &axis = axes.emplace_back();
    axis.weight = apply(Op::Sub, shifted, cell);
    axis.forHardware = position.value;
    Scalar period = options.addressMode == Mode::Mirror ? apply(Op::Add, extent, extent) : extent;
    if (options.repeats()) {
      cell = modulo(cell, builder.convert(period, ScalarKind::F32));
      axis.forHardware = apply(Op::Div, apply(Op::Add, apply(Op::Add, cell, real(0.5F)), axis.weight), size).value;
    }
    Scalar first = builder.convert(builder.convert(cell, ScalarKind::I32), extent.kind);
    axis.taps.push_back(tapAt(first, extent, period));
    if (options.isNearest)
      return;
    Scalar second = apply(Op::Add, first, builder.constant(extent.kind, 1));
    if (options.repeats())
      second.value =
          builder.select(apply(Op::Less, second, period).value, second.value, builder.zero(second.value.getType()));
    axis.taps.push_back(tapAt(second, extent, period));
  }

  Values sample() {
    Values exact;
    for (unsigned channel = 0; channel < texel->scalarCount(); ++channel)
      exact.push_back(scaled(interpolate({}, Value(), channel)).value);
    // The hardware filters an i8 of -128 as -128/127, which is off by more than a rounded weight.
    if (options.isNearest || options.isPrecise || texel->scalar == ScalarKind::I8)
      return exact;
    Values coordinates(llvm::map_range(llvm::reverse(axes), [](const Axis &axis) { return axis.forHardware; }));
    return array::SampleOp::create(builder, mlir::ValueRange(exact).getTypes(), view, coordinates, exact).getResults();
  }

private:
  struct Tap {
    Value index;
    /// Null unless there is a border.
    Value isInside;
  };

  struct Axis {
    llvm::SmallVector<Tap, 2> taps;
    /// Of the second tap.
    Scalar weight;
    Value forHardware;
  };

  Scalar real(float number) { return builder.constant(ScalarKind::F32, std::bit_cast<uint32_t>(number)); }
  Scalar apply(Op op, Scalar lhs, Scalar rhs) { return builder.apply(op, {lhs, rhs}); }

  /// SIMD lanes cannot divide integers. The quotient here may be off by one.
  Scalar modulo(Scalar cell, Scalar period) {
    Scalar turns = builder.apply(Op::Floor, apply(Op::Mul, cell, apply(Op::Div, real(1), period)));
    Scalar rest = apply(Op::Sub, cell, apply(Op::Mul, turns, period));
    rest.value = builder.select(apply(Op::Less, rest, real(0)).value, apply(Op::Add, rest, period).value, rest.value);
    rest.value = builder.select(apply(Op::Less, rest, period).value, rest.value, apply(Op::Sub, rest, period).value);
    return rest;
  }

  /// Every index is clamped, which also proves it to be in bounds.
  Tap tapAt(Scalar cell, Scalar extent, Scalar period) {
    Scalar one = builder.constant(extent.kind, 1);
    Value isInside = options.addressMode == Mode::Border ? builder.compareIndices(Op::Less, cell, extent) : Value();
    if (options.addressMode == Mode::Mirror)
      cell = apply(Op::Min, cell, apply(Op::Sub, apply(Op::Sub, period, one), cell));
    cell = apply(Op::Min, apply(Op::Max, cell, builder.constant(extent.kind, 0)), apply(Op::Sub, extent, one));
    return {cell.value, isInside};
  }

  /// Along the axes that have no index yet.
  Scalar interpolate(const Values &indices, Value isInside, unsigned channel) {
    if (indices.size() == axes.size())
      return load(indices, isInside, channel);
    const Axis &axis = axes[indices.size()];
    llvm::SmallVector<Scalar, 2> ends;
    for (Tap tap : axis.taps) {
      Values more = indices;
      more.push_back(tap.index);
      ends.push_back(interpolate(more, isInside ? builder.both(isInside, tap.isInside) : tap.isInside, channel));
    }
    if (options.isNearest)
      return ends.front();
    return apply(Op::Add, ends[0], apply(Op::Mul, axis.weight, apply(Op::Sub, ends[1], ends[0])));
  }

  Scalar load(Values indices, Value isInside, unsigned channel) {
    if (texel->isVector())
      indices.push_back(builder.constant(ScalarKind::I32, channel).value);
    Value stored = array::LoadOp::create(builder, builder.scalarType(texel->scalar), view, indices);
    Scalar value = builder.convert({stored, texel->scalar}, ScalarKind::F32);
    if (sema::isSigned(texel->scalar))
      value = apply(Op::Max, value, real(-largestInteger()));
    if (isInside)
      value.value = builder.select(isInside, value.value, real(0).value);
    return value;
  }

  float largestInteger() const {
    return static_cast<float>(llvm::maxUIntN(sema::bitWidth(texel->scalar) - sema::isSigned(texel->scalar)));
  }

  Scalar scaled(Scalar value) { return texel->holdsFloats() ? value : apply(Op::Div, value, real(largestInteger())); }

  ScalarBuilder &builder;
  TextureType options;
  sema::Type texel;
  Value view;
  llvm::SmallVector<Axis, 3> axes;
};

} // namespace

Values FunctionEmitter::emitLeaf(const sema::Expr &expr, const sema::Sample &) {
  llvm::SmallVector<Values> operands = emitOperands(expr);
  sema::Type type = expr.operands.front()->type;
  Value view = operands.front().front();
  Sampler sampler(builder, type, view);
  for (auto [axis, coordinate] : llvm::enumerate(llvm::reverse(operands.back())))
    sampler.addAxis(coordinate, extentOf(view, type, axis));
  return sampler.sample();
}

Values FunctionEmitter::emitLeaf(const sema::Expr &expr, const sema::SurfaceWrite &) {
  llvm::SmallVector<Values> operands = emitOperands(expr);
  sema::Type type = expr.operands.front()->type;
  Place place{.type = type->element, .view = operands.front().front()};
  Value isInside;
  for (unsigned axis = 0; axis < type->rank(); ++axis) {
    Scalar index = builder.asIndex({operands[1 + axis].front(), expr.operands[1 + axis]->type->scalar});
    Value fits = builder.compareIndices(Op::Less, index, extentOf(place.view, type, axis));
    isInside = isInside ? builder.both(isInside, fits) : fits;
    place.indices.push_back(index.value);
  }
  auto write = [&] {
    store(place, operands.back());
    return Values();
  };
  return branch(expr.loc, isInside, write, [] { return Values(); });
}

} // namespace kernelc::irgen
