#include "Adds.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_JAMPOINTS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// Copies each op once for every point before it goes on to the next op, and what is uniform only once.
class Jammer {
public:
  Jammer(IndexBuilder &builder, scf::ForOp loop, Value start, int64_t count)
      : builder(builder), uniformity(cast<BlockArgument>(loop.getInductionVar())), points(count) {
    for (auto [number, point] : llvm::enumerate(points))
      point.map(loop.getInductionVar(), builder.add(start, int64_t(number)));
  }

  void jam(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (auto branch = dyn_cast<scf::IfOp>(op))
        jamBranch(branch);
      else if (uniformity.areUniform(op.getOperands()) && !countsEachRun(&op))
        copyOnce(&op);
      else
        copyForEachPoint(&op);
    }
  }

private:
  using Values = SmallVector<Value>;

  static bool countsEachRun(Operation *op) { return isa<AddOp, IncreaseOp, AtomicOp, CompareAndSwapOp>(op); }

  void copyOnce(Operation *op) {
    Operation *copy = builder.clone(*op, points.front());
    for (IRMapping &point : points)
      point.map(op->getResults(), copy->getResults());
  }

  /// Returns the results of all the copies.
  Values copyForEachPoint(Operation *op) {
    Values results;
    for (IRMapping &point : points)
      llvm::append_range(results, builder.clone(*op, point)->getResults());
    return results;
  }

  Values forEachPoint(ValueRange values) {
    Values copies;
    for (IRMapping &point : points)
      for (Value value : values)
        copies.push_back(point.lookupOrDefault(value));
    return copies;
  }

  Values jamSide(Region &side) {
    if (side.empty())
      return {};
    jam(side.front());
    return forEachPoint(side.front().getTerminator()->getOperands());
  }

  Values choose(Value condition, function_ref<Values()> whenTrue, function_ref<Values()> whenFalse) {
    auto side = [&](function_ref<Values()> fill) {
      return [fill](OpBuilder &inner, Location loc) { scf::YieldOp::create(inner, loc, fill()); };
    };
    return scf::IfOp::create(builder, condition, side(whenTrue), side(whenFalse)).getResults();
  }

  /// Points nearly always agree on a branch that guards a border, so a side with accesses gets a jammed copy for that.
  Values jamDivergent(scf::IfOp branch, ValueRange conditions) {
    auto hasAccesses = [](Region &side) {
      auto stopAtAccess = [](Operation *op) {
        return isa<AccessOpInterface, SurfaceStoreOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
      };
      return side.walk(stopAtAccess).wasInterrupted();
    };
    auto apart = [&] { return copyForEachPoint(branch); };
    auto unlessAllTakeThen = [&] {
      if (!hasAccesses(branch.getElseRegion()))
        return apart();
      Value any = std::accumulate(conditions.begin() + 1, conditions.end(), conditions.front(),
                                  [&](Value a, Value b) { return builder.either(a, b); });
      return choose(any, apart, [&] { return jamSide(branch.getElseRegion()); });
    };
    if (!hasAccesses(branch.getThenRegion()))
      return unlessAllTakeThen();
    Value all = std::accumulate(conditions.begin() + 1, conditions.end(), conditions.front(),
                                [&](Value a, Value b) { return builder.both(a, b); });
    return choose(all, [&] { return jamSide(branch.getThenRegion()); }, unlessAllTakeThen);
  }

  void jamBranch(scf::IfOp branch) {
    Values conditions = forEachPoint(branch.getCondition());
    Values results = uniformity.isUniform(branch.getCondition())
                         ? choose(
                               conditions.front(), [&] { return jamSide(branch.getThenRegion()); },
                               [&] { return jamSide(branch.getElseRegion()); })
                         : jamDivergent(branch, conditions);
    for (auto [number, point] : llvm::enumerate(points))
      point.map(branch.getResults(), ArrayRef(results).slice(number * branch.getNumResults(), branch.getNumResults()));
  }

  IndexBuilder &builder;
  Uniformity uniformity;
  SmallVector<IRMapping> points;
};

/// The loop itself stays for the groups at the ends of a row, which may be incomplete.
void jam(scf::ForOp loop, int64_t count) {
  Uniformity alongRow(cast<BlockArgument>(loop.getInductionVar()));
  sinkAdds(*loop.getBody(), [&](AddOp add) { return !alongRow.isVarying(add.getOffset()); });

  IndexBuilder builder(loop);
  Value length = builder.subtract(loop.getUpperBound(), loop.getLowerBound());
  Value isWhole = builder.compare(arith::CmpIPredicate::eq, length, builder.constant(count, length.getType()));
  auto branch = scf::IfOp::create(builder, isWhole, /*withElseRegion=*/true);
  loop->moveBefore(branch.elseYield());
  loop->removeAttr(pointLoopMark);

  // A whole group starts at a multiple of its size, and rounding down says so.
  builder.setInsertionPoint(branch.thenYield());
  Value start = builder.roundDown(loop.getLowerBound(), count);
  start.setLoc(loop.getInductionVar().getLoc());
  Jammer(builder, loop, start, count).jam(*loop.getBody());
}

struct JamPoints : impl::JamPointsBase<JamPoints> {
  void runOnOperation() override {
    getOperation().walk([&](scf::ForOp loop) {
      if (loop->hasAttr(pointLoopMark))
        jam(loop, getOperation().getPointsPerThread());
    });
  }
};

} // namespace
} // namespace kernelc::machine
