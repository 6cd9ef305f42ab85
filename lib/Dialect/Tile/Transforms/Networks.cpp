#include "Networks.h"

using namespace mlir;
using Predicate = arith::CmpIPredicate;

namespace kernelc::tile {

Value buildReshape(TileBuilder &builder, Value tile, ArrayRef<int64_t> shape) {
  return builder.each(shape, [&](ValueRange indices) -> Values {
    Value position = builder.index(0);
    for (auto [index, extent] : llvm::zip(indices, shape))
      position = builder.add(builder.multiply(position, extent), index);
    Values source;
    for (int64_t extent : llvm::reverse(shapeOf(tile))) {
      source.insert(source.begin(), builder.remainder(position, builder.index(extent)));
      position = builder.quotient(position, builder.index(extent));
    }
    return {builder.extract(tile, source)};
  })[0];
}

Value buildFold(TileBuilder &builder, Value tile, unsigned axis, Combiner combiner) {
  for (int64_t count = shapeOf(tile)[axis]; count > 1; count = (count + 1) / 2) {
    tile = builder.each(withExtent(shapeOf(tile), axis, (count + 1) / 2), [&](ValueRange indices) {
      Value first = builder.multiply(indices[axis], 2), second = builder.add(first, 1);
      Value earlier = builder.extract(tile, withIndex(indices, axis, first));
      auto withPartner = [&] { return combiner(earlier, builder.extract(tile, withIndex(indices, axis, second))); };
      if (count % 2 == 0)
        return withPartner();
      return builder.branch(builder.compare(Predicate::slt, second, builder.index(count)), withPartner,
                            [&] { return Values{earlier}; });
    })[0];
  }
  return tile;
}

Value buildScan(TileBuilder &builder, Value tile, unsigned axis, Combiner combiner) {
  for (int64_t distance = 1; distance < shapeOf(tile)[axis]; distance *= 2) {
    tile = builder.each(shapeOf(tile), [&](ValueRange indices) {
      Value own = builder.extract(tile, indices);
      auto withEarlier = [&] {
        return combiner(builder.extract(tile, withIndex(indices, axis, builder.add(indices[axis], -distance))), own);
      };
      return builder.branch(builder.compare(Predicate::sge, indices[axis], builder.index(distance)), withEarlier,
                            [&] { return Values{own}; });
    })[0];
  }
  return tile;
}

/// Whether `lhs` sorts before `rhs`, with NaN last.
static Value buildPrecedes(TileBuilder &builder, Value lhs, Value rhs, bool isUnsigned) {
  if (!isa<FloatType>(lhs.getType()))
    return builder.compare(isUnsigned || lhs.getType().isInteger(1) ? Predicate::ult : Predicate::slt, lhs, rhs);
  Value lessOrUnordered = arith::CmpFOp::create(builder, arith::CmpFPredicate::ULT, lhs, rhs);
  return builder.both(lessOrUnordered, arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, lhs, lhs));
}

/// A bitonic network over (key, position) pairs, on an axis padded to a power of two. Positions break ties, which makes
/// the sort stable, and the padding has the greatest.
Value buildArgsort(TileBuilder &builder, Value tile, unsigned axis, bool isUnsigned) {
  int64_t count = shapeOf(tile)[axis];
  unsigned levels = llvm::Log2_64_Ceil(count);
  SmallVector<int64_t> padded = withExtent(shapeOf(tile), axis, int64_t{1} << levels);
  Values pairs = builder.each(padded, [&](ValueRange indices) -> Values {
    return {builder.extract(tile, withIndex(indices, axis, builder.min(indices[axis], builder.index(count - 1)))),
            indices[axis]};
  });

  auto comesFirst = [&](ValueRange a, ValueRange b) {
    Value bothReal = builder.compare(Predicate::slt, builder.max(a[1], b[1]), builder.index(count));
    Value less = buildPrecedes(builder, a[0], b[0], isUnsigned),
          greater = buildPrecedes(builder, b[0], a[0], isUnsigned);
    Value keysDecide = builder.both(bothReal, builder.either(less, greater));
    return builder.select(keysDecide, less, builder.compare(Predicate::slt, a[1], b[1]));
  };
  auto exchange = [&](ValueRange current, Value run, Value distance) {
    return builder.each(padded, [&](ValueRange indices) -> Values {
      Value at = indices[axis];
      Value partner = builder.both(arith::XOrIOp::create(builder, at, distance), builder.index(padded[axis] - 1));
      Values own = builder.extractEach(current, indices),
             other = builder.extractEach(current, withIndex(indices, axis, partner));
      Value ascends = builder.isZero(builder.both(at, run));
      Value takesFirst = builder.compare(Predicate::eq, ascends, builder.isZero(builder.both(at, distance)));
      Value keeps = builder.compare(Predicate::eq, takesFirst, comesFirst(own, other));
      return {builder.select(keeps, own[0], other[0]), builder.select(keeps, own[1], other[1])};
    });
  };
  auto powerOfTwo = [&](Value exponent) -> Value { return arith::ShLIOp::create(builder, builder.index(1), exponent); };
  auto merge = [&](Value level, ValueRange unmerged) -> Values {
    Value steps = builder.add(level, 1), run = powerOfTwo(steps);
    auto step = [&](Value done, ValueRange current) {
      return exchange(current, run, powerOfTwo(builder.subtract(level, done)));
    };
    return builder.loop(steps, unmerged, step).getResults();
  };
  Value positions = builder.loop(builder.index(levels), pairs, merge).getResult(1);
  return builder.each(shapeOf(tile), [&](ValueRange indices) { return builder.extractEach(positions, indices); })[0];
}

} // namespace kernelc::tile
