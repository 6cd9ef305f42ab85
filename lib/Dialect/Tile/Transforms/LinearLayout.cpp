#include "LinearLayout.h"

#include <numeric>

using namespace mlir;

namespace kernelc::tile {

LinearLayout LinearLayout::blocked(ArrayRef<int64_t> shape, int64_t threads, int64_t neighbours) {
  Bits rowMajor;
  for (unsigned axis = shape.size(); axis-- > 0;)
    for (int64_t weight = 1; weight < shape[axis]; weight *= 2)
      rowMajor.push_back({axis, weight});

  // A thread's neighbours are all padding or none. Rows of such a length are no better aligned than that anyway.
  if (!shape.empty() && !llvm::isPowerOf2_64(shape.back()))
    neighbours = std::gcd(neighbours, shape.back());
  size_t threadBitCount = llvm::Log2_64(threads);
  size_t low = std::min<size_t>(llvm::Log2_64(neighbours), rowMajor.size() - std::min(threadBitCount, rowMajor.size()));
  LinearLayout layout{SmallVector<int64_t>(shape), {}, Bits(llvm::Log2_64_Ceil(threads))};
  for (auto [position, bit] : llvm::enumerate(rowMajor)) {
    if (position >= low && position < low + threadBitCount)
      layout.threadBits[position - low] = bit;
    else
      layout.registerBits.push_back(bit);
  }
  return layout;
}

/// Adds up `weights[k]` for each bit k that is set in `number`, a run of doubling weights at a time.
static Value weigh(TileBuilder &builder, Value number, ArrayRef<int64_t> weights) {
  Value sum = builder.index(0);
  for (size_t first = 0, end = 1; first < weights.size(); first = end++) {
    if (weights[first] == 0)
      continue;
    while (end < weights.size() && weights[end] == 2 * weights[end - 1])
      ++end;
    Value shifted = builder.createOrFold<arith::ShRUIOp>(number, builder.index(int64_t(first)));
    sum = builder.add(builder.multiply(builder.both(shifted, builder.index((1 << (end - first)) - 1)), weights[first]),
                      sum);
  }
  return sum;
}

static SmallVector<int64_t> weightsAlong(ArrayRef<LinearLayout::Bit> bits, unsigned axis) {
  return llvm::map_to_vector(bits, [&](LinearLayout::Bit bit) { return bit.axis == axis ? bit.weight : 0; });
}

LinearLayout LinearLayout::without(ArrayRef<unsigned> axes) const {
  LinearLayout smaller = *this;
  llvm::erase_if(smaller.registerBits, [&](Bit bit) { return llvm::is_contained(axes, bit.axis); });
  return smaller;
}

Value LinearLayout::registerWithout(TileBuilder &builder, Value number, ArrayRef<unsigned> axes) const {
  int64_t next = 1;
  auto weightOf = [&](Bit bit) { return llvm::is_contained(axes, bit.axis) ? 0 : std::exchange(next, 2 * next); };
  return weigh(builder, number, llvm::map_to_vector(registerBits, weightOf));
}

Values LinearLayout::coordinates(TileBuilder &builder, Value thread, Value number) const {
  return llvm::map_to_vector(llvm::seq<unsigned>(shape.size()), [&](unsigned axis) {
    Value ofThread = weigh(builder, thread, weightsAlong(threadBits, axis));
    return builder.add(ofThread, weigh(builder, number, weightsAlong(registerBits, axis)));
  });
}

int64_t LinearLayout::pieceLength() const {
  int64_t length = 1;
  for (Bit bit : registerBits) {
    if (bit.axis != shape.size() - 1 || bit.weight != length || shape.back() % (2 * length) != 0)
      break;
    length *= 2;
  }
  return length;
}

int64_t LinearLayout::registersExistingTogether() const {
  auto further = ArrayRef(registerBits).drop_front(llvm::Log2_64(pieceLength()));
  auto isUnpadded = [&](Bit bit) { return bit.axis && !isPadded(*bit.axis); };
  return pieceLength() << further.take_while(isUnpadded).size();
}

Value LinearLayout::exists(TileBuilder &builder, Value thread, Value number, bool withCopies) const {
  int64_t unused = 0;
  for (auto [position, bit] : llvm::enumerate(threadBits))
    unused |= bit.axis || withCopies ? 0 : int64_t{1} << position;
  Value holds = builder.isZero(builder.both(thread, builder.index(unused)));
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (!isPadded(axis))
      continue;
    SmallVector<int64_t> ofThreads = weightsAlong(threadBits, axis);
    Value room = builder.subtract(builder.index(extent), weigh(builder, number, weightsAlong(registerBits, axis)));
    std::optional<int64_t> known = getConstantIntValue(room);
    if (known && *known <= 0)
      return builder.constant(0, builder.getI1Type());
    if (!known || *known <= llvm::sum_of(ofThreads))
      holds = builder.both(builder.compare(arith::CmpIPredicate::slt, weigh(builder, thread, ofThreads), room), holds);
  }
  return holds;
}

} // namespace kernelc::tile
