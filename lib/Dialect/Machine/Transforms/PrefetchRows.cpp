#include "PrefetchRows.h"

#include "RowCuts.h"
#include "Runs.h"
#include "kernelc/Analysis/Invariance.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

constexpr int64_t bytesAhead = 2048;
constexpr size_t maxRows = 32;

void prefetchForemostRows(scf::ForOp points) {
  Value index = points.getInductionVar();
  Uniformity uniformity(cast<BlockArgument>(index));
  Runs runs;
  llvm::MapVector<std::pair<Value, Type>, llvm::MapVector<unsigned, Value>> rows;
  points.walk([&](AccessOpInterface access) {
    if (isa<LoadOp, AddOp>(access) && isDefinedOutside(access.getBase(), points) &&
        uniformity.strideOf(access.getOffset()) == 1 && areComputableOutside(access.getOffset(), points, index))
      rows[{access.getBase(), access.getScalarType()}].try_emplace(runs.placeOf(access).run, access.getOffset());
  });

  for (auto &[array, offsets] : rows) {
    if (offsets.size() < 2 || offsets.size() > maxRows)
      continue;
    auto [base, scalar] = array;
    IndexBuilder builder(points);
    Type wide = builder.getI64Type();
    Value foremost;
    for (Value offset : llvm::make_second_range(offsets)) {
      Value first = builder.cast(computeAt(builder, offset, points, points.getLowerBound()), wide);
      foremost = foremost ? builder.max(foremost, first) : first;
    }
    Value behind = builder.add(builder.cast(points.getLowerBound(), wide), -bytesAhead / array::byteSize(scalar));
    Value ahead = builder.named(arith::SubIOp::create(builder, foremost, behind), "ahead");
    builder.setInsertionPointToStart(points.getBody());
    PrefetchOp::create(builder, base, arith::AddIOp::create(builder, ahead, builder.cast(index, wide)), scalar);
  }
}

} // namespace kernelc::machine
