#include "RowAlignment.h"

#include "RowAccesses.h"
#include "Runs.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include <numeric>

using namespace mlir;

namespace kernelc::machine {

constexpr int64_t maxAlignedStride = 4;
/// A store that straddles two cache lines costs about as much as so many such loads.
constexpr int64_t loadsPerStore = 2;

RowAlignment::RowAlignment(scf::ForOp points, AccessOpInterface access, int64_t stride)
    : points(points), access(access), pointBytes(stride * array::byteSize(access.getScalarType())),
      componentBytes(llvm::mod(Runs().placeOf(access).position, stride) * array::byteSize(access.getScalarType())) {}

std::optional<RowAlignment> RowAlignment::ofFirstStore(scf::ForOp points, const Uniformity &uniformity) {
  std::optional<RowAlignment> found;
  points.walk([&](StoreOp store) {
    int64_t stride = uniformity.strideOf(store.getOffset()).value_or(0);
    if (!found && stride >= 1 && stride <= maxAlignedStride && uniformity.isUniform(store.getBase()) &&
        areComputableOutside({store.getBase(), store.getOffset()}, points, points.getInductionVar()))
      found = RowAlignment(points, store, stride);
  });
  return found;
}

std::optional<RowAlignment> RowAlignment::ofBusiestArray(scf::ForOp points, const Uniformity &uniformity) {
  std::optional<RowAlignment> found = ofFirstStore(points, uniformity);
  int64_t mostBytes = found ? loadsPerStore * found->pointBytes : INT64_MAX;
  DenseMap<Value, int64_t> bytesOfArray;
  auto isWanted = [&](AccessOpInterface access) { return isa<LoadOp>(access) && isInOwnColumn(access, points); };
  for (const RowAccesses &row : findRows(points, uniformity, isWanted)) {
    AccessOpInterface load = lowestOf(row);
    int64_t bytes = bytesOfArray[load.getBase()] += array::byteSize(load.getScalarType());
    if (bytes > mostBytes) {
      mostBytes = bytes;
      found = RowAlignment(points, load, 1);
    }
  }
  return found;
}

int64_t RowAlignment::period() const { return cacheLineBytes / std::gcd(pointBytes, cacheLineBytes); }

Value RowAlignment::pointsUntilAligned(IndexBuilder &builder, Value start) const {
  Type wide = builder.getI64Type();
  Value address = computeAt(builder, access.getBase(), points, start);
  if (isa<PointerType>(address.getType()))
    address = AddressOp::create(builder, wide, address, /*only_tested=*/true);
  Value offset = builder.cast(computeAt(builder, access.getOffset(), points, start), wide);
  Value bytes =
      builder.createOrFold<arith::MulIOp>(offset, builder.constant(array::byteSize(access.getScalarType()), wide));
  Value missing = arith::SubIOp::create(builder, builder.constant(componentBytes, wide),
                                        arith::AddIOp::create(builder, address, bytes));
  int64_t unit = cacheLineBytes / period();
  APInt inverse = APInt(64, pointBytes / unit).multiplicativeInverse();
  return builder.createOrFold<arith::MulIOp>(builder.quotient(missing, builder.constant(unit, wide)),
                                             builder.constant(int64_t(inverse.getZExtValue() % period()), wide));
}

} // namespace kernelc::machine
