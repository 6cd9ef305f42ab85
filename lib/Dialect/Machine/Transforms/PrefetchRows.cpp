#include "PrefetchRows.h"

#include "RowAccesses.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

constexpr int64_t bytesAhead = 2048;

/// How far the foremost of the offsets lies ahead of the first. A short row would not repay working that out, so the
/// middle one, which is least likely to be at a border, stands for all rows of its loop.
static Value measureLead(scf::ForOp points, ArrayRef<Value> offsets, int64_t further) {
  scf::ForOp scope = points->hasAttr(shortRowMark) ? points->getParentOfType<scf::ForOp>() : points;
  IndexBuilder builder(scope);
  SmallVector<Value> indices = {points.getInductionVar()}, sample = {points.getLowerBound()};
  if (scope != points) {
    Value rows = arith::SubIOp::create(builder, scope.getUpperBound(), scope.getLowerBound());
    indices.push_back(scope.getInductionVar());
    sample.push_back(arith::AddIOp::create(builder, scope.getLowerBound(),
                                           builder.quotient(rows, builder.constant(2, rows.getType()))));
  }
  auto places = llvm::map_to_vector(offsets, [&](Value offset) {
    return builder.cast(cloneSliceAt(builder, offset, scope, indices, sample), builder.getI64Type());
  });
  Value foremost =
      llvm::accumulate(llvm::drop_begin(places), places.front(), [&](Value a, Value b) { return builder.max(a, b); });
  Value lead = arith::SubIOp::create(builder, foremost, places.front());
  return builder.named(arith::AddIOp::create(builder, lead, builder.constant(further, lead.getType())), "ahead");
}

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
    Value ahead = measureLead(points, offsets, bytesAhead / array::byteSize(scalar));
    IndexBuilder builder(points);
    Type wide = ahead.getType();
    Value first = builder.cast(computeAt(builder, offsets.front(), points, points.getLowerBound()), wide);
    Value origin = arith::SubIOp::create(builder, arith::AddIOp::create(builder, first, ahead),
                                         builder.cast(points.getLowerBound(), wide));
    builder.setInsertionPointToStart(points.getBody());
    PrefetchOp::create(builder, base, arith::AddIOp::create(builder, origin, builder.cast(index, wide)), scalar);
  }
  return !rows.empty();
}

} // namespace kernelc::machine
