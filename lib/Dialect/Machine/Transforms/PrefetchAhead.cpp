#include "PrefetchAhead.h"

#include "RowAccesses.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc::machine {

/// Whether every point makes this load, with no check that could stop it first.
static bool isAlwaysSafe(LoadOp load) {
  auto mayFault = [](Operation &op) { return isa<array::CheckOp>(op) || contains<array::CheckOp>(&op); };
  return load.getInvariant() &&
         llvm::none_of(llvm::make_range(load->getBlock()->begin(), load->getIterator()), mayFault);
}

/// Collects in order the ops that compute a value, if they can run early for a later point.
static bool collect(Value value, scf::ForOp points, SetVector<Operation *> &ops) {
  Operation *op = value.getDefiningOp();
  if (!op || isDefinedOutside(value, points) || ops.contains(op))
    return true;
  auto load = dyn_cast<LoadOp>(op);
  if (load ? !isAlwaysSafe(load) : op->getNumRegions() != 0 || !isPure(op))
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) { return collect(operand, points, ops); }) &&
         ops.insert(op);
}

/// The arguments of `prefetch` are the map's address, its buckets and the key. The search follows it.
static void moveIntoSearch(CallOp prefetch, scf::ForOp points, int64_t lanes) {
  Value key = prefetch.getArguments().back(), point = points.getInductionVar();
  SetVector<Operation *> ops;
  if (!areComputableOutside(prefetch.getArguments().drop_back(), points) || !collect(key, points, ops))
    return;

  auto search = cast<CallOp>(prefetch->getNextNode());
  IndexBuilder builder(search);
  Value distance = builder.constant(lanes, point.getType());
  auto isWithin = [&](Value from, Value to, arith::CmpIPredicate order) {
    return builder.compare(order, arith::SubIOp::create(builder, to, from), distance);
  };
  auto ofLaterPoint = [&](OpBuilder &, Location) {
    IRMapping later;
    later.map(point, builder.add(point, distance));
    for (Operation *op : ops)
      builder.clone(*op, later);
    scf::YieldOp::create(builder, later.lookupOrDefault(key));
  };
  Value laterKey = scf::IfOp::create(builder, isWithin(point, points.getUpperBound(), arith::CmpIPredicate::ugt),
                                     ofLaterPoint, [&](OpBuilder &, Location) { scf::YieldOp::create(builder, key); })
                       .getResult(0);
  search.setEntry(("kc::prefetching<" + prefetch.getEntry() + ", " + search.getEntry() + ">").str());
  search->insertOperands(0, builder.named(laterKey, "later_key"));

  // No earlier point has fetched for the first ones.
  auto atStart = scf::IfOp::create(builder, isWithin(points.getLowerBound(), point, arith::CmpIPredicate::ult));
  prefetch->moveBefore(atStart.thenYield());
}

/// Among so many misses, the hardware falls behind on the keys and values.
static void prefetchRows(scf::ForOp points, int64_t lanes) {
  constexpr int64_t bytesAhead = 1024;
  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  auto isAlwaysMade = [&](Operation *access) {
    return isa<LoadOp, StoreOp>(access) && access->getParentOp() == points;
  };
  for (const RowAccesses &row : findRows(points, uniformity, isAlwaysMade)) {
    AccessOpInterface access = lowestOf(row);
    IndexBuilder builder(access);
    int64_t size = array::byteSize(access.getScalarType());
    for (int64_t bytes = bytesAhead; bytes < bytesAhead + lanes * size; bytes += cacheLineBytes)
      PrefetchOp::create(builder, access.getBase(), builder.add(access.getOffset(), bytes / size),
                         access.getScalarType());
  }
}

void prefetchAhead(scf::ForOp points, int64_t lanes) {
  auto prefetches = llvm::filter_to_vector(points.getBody()->getOps<CallOp>(), [](CallOp call) {
    return call->hasAttr(mapCallMark) && call.getEntry().ends_with("::prefetch");
  });
  if (!prefetches.empty())
    prefetchRows(points, lanes);
  for (CallOp call : prefetches)
    moveIntoSearch(call, points, lanes);
}

} // namespace kernelc::machine
