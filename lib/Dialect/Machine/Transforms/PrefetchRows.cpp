#include "PrefetchRows.h"

#include "RowAccesses.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

constexpr int64_t bytesAhead = 2048;

bool prefetchForemostRows(scf::ForOp points) {
  Value index = points.getInductionVar();
  Uniformity uniformity(cast<BlockArgument>(index));
  llvm::MapVector<std::pair<Value, Type>, SmallVector<Value>> rows;
  for (const RowAccesses &row :
       findRows(points, uniformity, [](Operation *access) { return isa<LoadOp, AddOp>(access); })) {
    AccessOpInterface access = lowestOf(row);
    rows[{access.getBase(), access.getScalarType()}].push_back(access.getOffset());
  }

  rows.remove_if([](const auto &array) { return array.second.size() < 2; });
  for (auto &[array, offsets] : rows) {
    auto [base, scalar] = array;
    IndexBuilder builder(points);
    Type wide = builder.getI64Type();
    Value foremost;
    for (Value offset : offsets) {
      Value first = builder.cast(computeAt(builder, offset, points, points.getLowerBound()), wide);
      foremost = foremost ? builder.max(foremost, first) : first;
    }
    Value behind = builder.add(builder.cast(points.getLowerBound(), wide), -bytesAhead / array::byteSize(scalar));
    Value ahead = builder.named(arith::SubIOp::create(builder, foremost, behind), "ahead");
    builder.setInsertionPointToStart(points.getBody());
    PrefetchOp::create(builder, base, arith::AddIOp::create(builder, ahead, builder.cast(index, wide)), scalar);
  }
  return !rows.empty();
}

} // namespace kernelc::machine
