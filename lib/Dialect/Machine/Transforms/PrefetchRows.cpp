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

namespace {

/// The point `x` is to prefetch `base[origin + x]`.
struct Stream {
  Value base;
  Type scalar;
  Value origin;
};

Stream streamAlong(scf::ForOp points, Value base, Type scalar, Value offset, Value ahead) {
  IndexBuilder builder(points);
  Type wide = ahead.getType();
  Value first = builder.cast(computeAt(builder, offset, points, points.getLowerBound()), wide);
  return {base, scalar,
          arith::SubIOp::create(builder, arith::AddIOp::create(builder, first, ahead),
                                builder.cast(points.getLowerBound(), wide))};
}

void prefetch(IndexBuilder &builder, Stream stream, Value index) {
  Value offset = arith::AddIOp::create(builder, stream.origin, builder.cast(index, stream.origin.getType()));
  PrefetchOp::create(builder, stream.base, offset, stream.scalar);
}

SmallVector<Stream> findForemostRows(scf::ForOp points) {
  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  llvm::MapVector<std::pair<Value, Type>, SmallVector<Value>> rows;
  for (const RowAccesses &row :
       findRows(points, uniformity, [](Operation *access) { return isa<LoadOp, AddOp>(access); })) {
    AccessOpInterface access = lowestOf(row);
    rows[{access.getBase(), access.getScalarType()}].push_back(access.getOffset());
  }

  rows.remove_if([](const auto &array) { return array.second.size() < 2; });
  return llvm::map_to_vector(rows, [&](const auto &row) {
    auto [base, scalar] = row.first;
    Value ahead = measureLead(points, row.second, bytesAhead / array::byteSize(scalar));
    return streamAlong(points, base, scalar, row.second.front(), ahead);
  });
}

/// Null unless the kernel is a stencil.
Value findTestOfSize(scf::ForOp points) {
  Value isLarge;
  points->getParentOfType<FuncOp>().walk([&](arith::CmpIOp test) {
    if (test->hasAttr(largeGridMark))
      isLarge = test;
  });
  return isLarge;
}

} // namespace

bool prefetchForemostRows(scf::ForOp points) {
  SmallVector<Stream> streams = findForemostRows(points);
  IndexBuilder builder(points);
  builder.setInsertionPointToStart(points.getBody());
  for (Stream stream : streams)
    prefetch(builder, stream, points.getInductionVar());
  return !streams.empty();
}

void prefetchShortRow(scf::ForOp points) {
  Value isLarge = findTestOfSize(points);
  if (!isLarge)
    return;
  SmallVector<Stream> streams = findForemostRows(points);
  if (streams.empty())
    return;
  IndexBuilder builder(points);
  Type wide = builder.getI64Type();
  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  auto isNew = [](AccessOpInterface access) { return isa<StoreOp>(access) && isOnlyStoredTo(access.getBase()); };
  for (const RowAccesses &row : findRows(points, uniformity, isNew)) {
    AccessOpInterface store = lowestOf(row);
    Value ahead = builder.constant(bytesAhead / array::byteSize(store.getScalarType()), wide);
    streams.push_back(streamAlong(points, store.getBase(), store.getScalarType(), store.getOffset(), ahead));
  }

  int64_t widest = 1;
  for (Stream stream : streams)
    widest = std::max<int64_t>(widest, array::byteSize(stream.scalar));
  builder.setInsertionPoint(scf::IfOp::create(builder, isLarge).thenYield());
  Value first = builder.cast(points.getLowerBound(), wide), limit = builder.cast(points.getUpperBound(), wide);
  auto lines = scf::ForOp::create(builder, first, limit, builder.constant(cacheLineBytes / widest, wide));
  builder.setInsertionPointToStart(lines.getBody());
  for (Stream stream : streams)
    prefetch(builder, stream, lines.getInductionVar());
}

} // namespace kernelc::machine
