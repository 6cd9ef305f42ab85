// A check that may end the thread keeps the CUDA compiler from starting any later load, so a loop with a checked gather
// has one load in flight. Here several trips run as one, with their loads under masks and their checks last:
//
//     for k in a..b { check(k < n); total += x[k]; }
//
//     for k in a..b step 2 { x0 = k < n ? x[k] : 0; x1 = k + 1 < b && k + 1 < n ? x[k + 1] : 0; check(…); check(…); … }

#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_OVERLAPTRIPS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxOverlappedSize = 240;
constexpr int64_t maxTrips = 8;
/// A larger function may need more registers than `fewResidentThreads` leave it.
constexpr int64_t maxSizeToLoadAhead = 1000;

/// A trip after a failed check runs on with zeros. That is harmless if it writes nothing, and reads only arguments:
/// each index into those is checked or proved within the trip, whereas an address is taken on trust.
bool canRunAfterFault(Operation &op) {
  if (auto load = dyn_cast<LoadOp>(op))
    return load.getInvariant() && isa<PointerType>(load.getBase().getType());
  return isa<array::CheckOp>(op) || (op.getNumRegions() == 0 && isPure(&op));
}

bool gainsFromOverlap(scf::ForOp loop) {
  return !loop->hasAttr(unrollMark) && !loop.getUnsignedCmp() && matchPattern(loop.getStep(), m_One()) &&
         contains<array::CheckOp>(loop) && contains<LoadOp>(loop) && llvm::all_of(*loop.getBody(), canRunAfterFault);
}

class Overlapper {
public:
  explicit Overlapper(scf::ForOp loop) : loop(loop), builder(loop) {}

  void run(int64_t trips) {
    // Unsigned and from zero, so that nothing overflows near the ends of the counter's range.
    Value lower = loop.getLowerBound();
    Type type = lower.getType();
    Value count =
        builder.named(arith::SubIOp::create(builder, builder.max(loop.getUpperBound(), lower), lower), "trips");
    Value rest = builder.both(count, builder.constant(trips - 1, type));
    Value groups = builder.add(builder.quotient(count, builder.constant(trips, type)),
                               arith::MinUIOp::create(builder, rest, builder.constant(1, type)));
    auto grouped =
        scf::ForOp::create(builder, builder.constant(0, type), groups, builder.constant(1, type), loop.getInitArgs());
    grouped->setAttr(unrollMark, builder.getI32IntegerAttr(1));
    for (auto [argument, original] : llvm::zip(grouped.getRegionIterArgs(), loop.getRegionIterArgs()))
      argument.setLoc(original.getLoc());

    builder.setInsertionPointToStart(grouped.getBody());
    Value done = arith::MulIOp::create(builder, builder.named(grouped.getInductionVar(), "group"),
                                       builder.constant(trips, type));
    Value left = arith::SubIOp::create(builder, count, done), first = arith::AddIOp::create(builder, lower, done);
    SmallVector<Value> carried(grouped.getRegionIterArgs());
    for (int64_t trip = 0; trip < trips; ++trip) {
      Value distance = builder.constant(trip, type);
      Value runs = trip == 0 ? builder.constant(1, builder.getI1Type())
                             : builder.compare(arith::CmpIPredicate::ult, distance, left);
      addTrip(builder.createOrFold<arith::AddIOp>(first, distance), runs, carried);
    }
    for (Operation *check : checks)
      builder.insert(check);
    if (!carried.empty())
      scf::YieldOp::create(builder, carried);
    loop.replaceAllUsesWith(grouped.getResults());
    loop.erase();
  }

private:
  void addTrip(Value counter, Value runs, MutableArrayRef<Value> carried) {
    IRMapping copies;
    copies.map(loop.getInductionVar(), counter);
    copies.map(loop.getRegionIterArgs(), carried);
    Value isSafe = runs;
    for (Operation &op : loop.getBody()->without_terminator()) {
      Operation *copy = op.clone(copies);
      if (auto check = dyn_cast<array::CheckOp>(copy)) {
        isSafe = builder.both(check.getCondition(), isSafe);
        Value yes = builder.constant(1, builder.getI1Type());
        check.getConditionMutable().assign(
            builder.either(check.getCondition(), builder.createOrFold<arith::XOrIOp>(runs, yes)));
        checks.push_back(check);
        continue;
      }
      if (auto load = dyn_cast<LoadOp>(copy); load && !matchPattern(isSafe, m_One()))
        load.getMaskMutable().assign(isSafe);
      if (auto arithmetic = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(copy))
        copy->setAttr(arithmetic.getIntegerOverflowAttrName(),
                      builder.getAttr<arith::IntegerOverflowFlagsAttr>(arith::IntegerOverflowFlags::none));
      builder.insert(copy);
    }
    for (auto [value, yielded] : llvm::zip(carried, loop.getYieldedValues()))
      value = builder.createOrFold<arith::SelectOp>(runs, copies.lookupOrDefault(yielded), value);
  }

  scf::ForOp loop;
  IndexBuilder builder;
  SmallVector<Operation *> checks;
};

struct OverlapTrips : impl::OverlapTripsBase<OverlapTrips> {
  void runOnOperation() override {
    if (!getOperation().getFast() || getOperation().getThreadsPerPoint())
      return;
    bool mayLoadAhead = sizeOf(getOperation()) <= maxSizeToLoadAhead;
    getOperation().walk([&](scf::ForOp loop) {
      int64_t trips = std::min<int64_t>(llvm::bit_floor<uint64_t>(maxOverlappedSize / sizeOf(loop)), maxTrips);
      if (trips <= 1 || !gainsFromOverlap(loop))
        return;
      Overlapper(loop).run(trips);
      if (mayLoadAhead)
        getOperation().setResidentThreads(fewResidentThreads);
    });
  }
};

} // namespace
} // namespace kernelc::machine
