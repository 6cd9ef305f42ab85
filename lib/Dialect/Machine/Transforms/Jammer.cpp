#include "Jammer.h"

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;

namespace kernelc::machine {
namespace {

/// For row `number` of a brick's `count` along `axis`. A clamp or a test that names another of them has nothing to do.
void copyForRow(IndexBuilder &builder, Operation &op, IRMapping &row, IntegerAttr axis, size_t number, size_t count) {
  auto mark = op.getAttrOfType<DenseI64ArrayAttr>(rowShiftMark);
  if (mark && mark[0] == axis.getInt() && number + mark[1] < count)
    row.map(op.getResult(0), isa<arith::CmpIOp>(op) ? builder.constant(mark[2], builder.getI1Type())
                                                    : row.lookupOrDefault(op.getOperand(mark[2])));
  else
    builder.clone(op, row);
}

class Jammer {
public:
  Jammer(IndexBuilder &builder, scf::ForOp loop, ValueRange indices, std::optional<int64_t> spacing)
      : builder(builder), uniformity(cast<BlockArgument>(loop.getInductionVar())), points(indices.size()),
        spacing(spacing), brickAxis(loop->getAttrOfType<IntegerAttr>(brickAxisMark)) {
    for (auto [index, point] : llvm::zip(indices, points))
      point.map(loop.getInductionVar(), index);
  }

  void jam(Block &block) { jam(block.without_terminator()); }

  void jamGuarded(scf::ForOp loop, scf::IfOp guard) {
    jam({loop.getBody()->begin(), guard->getIterator()});
    builder.branch(
        allOf(forEachPoint(guard.getCondition())), [&] { return jamSide(guard.getThenRegion()); },
        [&] { return Values(builder.clone(*loop)->getResults()); });
  }

private:
  using Values = SmallVector<Value>;

  void jam(llvm::iterator_range<Block::iterator> ops) {
    SetVector<Operation *> lastStores = brickAxis ? findLastStores(ops) : SetVector<Operation *>();
    for (Operation &op : ops) {
      if (lastStores.contains(&op))
        continue;
      if (auto branch = dyn_cast<scf::IfOp>(op))
        jamBranch(branch);
      else if (auto loop = dyn_cast<scf::ForOp>(op))
        jamLoop(loop);
      else if (uniformity.areUniform(op.getOperands()) && !countsEachRun(&op))
        copyOnce(&op);
      else if (auto prefetch = dyn_cast<PrefetchOp>(op); prefetch && prefetch.getMask() && spacing == 1)
        prefetchOnce(prefetch);
      else if (spacing && (op.hasAttr(shiftMark) || isa<LoadOp>(op)))
        copyShifted(&op);
      else if (brickAxis)
        copyForEachRow(op);
      else
        copyForEachPoint(&op);
    }
    // Stores to one row merge only if none to another, which might be the same memory, comes between them.
    for (IRMapping &point : points)
      for (Operation *store : llvm::reverse(lastStores))
        builder.clone(*store, point);
  }

  /// Those that only arithmetic follows, last first.
  static SetVector<Operation *> findLastStores(llvm::iterator_range<Block::iterator> ops) {
    SetVector<Operation *> stores;
    for (Operation &op : llvm::reverse(ops)) {
      if (isa<StoreOp>(op))
        stores.insert(&op);
      else if (op.getNumRegions() != 0 || !isPure(&op))
        break;
    }
    return stores;
  }

  Value allOf(ValueRange conditions) {
    return std::accumulate(conditions.begin() + 1, conditions.end(), conditions.front(),
                           [&](Value a, Value b) { return builder.both(a, b); });
  }

  Value anyOf(ValueRange conditions) {
    return std::accumulate(conditions.begin() + 1, conditions.end(), conditions.front(),
                           [&](Value a, Value b) { return builder.either(a, b); });
  }

  static bool countsEachRun(Operation *op) { return isa<AddOp, SumOp, IncreaseOp, AtomicOp, CompareAndSwapOp>(op); }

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

  /// Where the index lies between those of the points, a clamp or a test has nothing to do. And a load may then as well
  /// be made if any point wants to, which gives neighbours one mask.
  void copyShifted(Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    Value wanted = load && load.getMask() ? anyOf(forEachPoint(load.getMask())) : nullptr;
    auto shift = op->getAttrOfType<IntegerAttr>(shiftMark);
    for (auto [number, point] : llvm::enumerate(points)) {
      bool isAtPoint = shift ? number * *spacing + shift.getInt() <= (points.size() - 1) * *spacing
                             : uniformity.areUniform({load.getBase(), load.getOffset()});
      if (auto outcome = op->getAttrOfType<BoolAttr>(outcomeMark); outcome && isAtPoint) {
        point.map(op->getResult(0), builder.constant(outcome.getValue(), builder.getI1Type()));
        continue;
      }
      if (isAtPoint && !load) {
        Value passed = op->getOperand(op->getAttrOfType<IntegerAttr>(passedOperandMark).getInt());
        point.map(op->getResult(0), point.lookupOrDefault(passed));
        continue;
      }
      Operation *copy = builder.clone(*op, point);
      if (isAtPoint && wanted)
        cast<LoadOp>(copy).getMaskMutable().assign(wanted);
    }
  }

  /// Neighbours mostly lie in one sector.
  void prefetchOnce(PrefetchOp prefetch) {
    Value wanted = anyOf(forEachPoint(prefetch.getMask()));
    cast<PrefetchOp>(builder.clone(*prefetch, points.front())).getMaskMutable().assign(wanted);
  }

  void copyForEachRow(Operation &op) {
    for (auto [number, point] : llvm::enumerate(points))
      copyForRow(builder, op, point, brickAxis, number, points.size());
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

  /// Points nearly always agree on a branch that guards a border, so a side with accesses gets a jammed copy for that.
  Values jamDivergent(scf::IfOp branch, ValueRange conditions) {
    auto hasAccesses = [](Region &side) {
      auto stopAtAccess = [](Operation *op) {
        return isa<AccessOpInterface, SurfaceStoreOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
      };
      return side.walk(stopAtAccess).wasInterrupted();
    };
    auto apart = [&] { return copyForEachPoint(branch); };
    if (isRare(branch))
      return builder.branch(anyOf(conditions), apart, [] { return Values(); });
    auto unlessAllTakeThen = [&] {
      if (!hasAccesses(branch.getElseRegion()))
        return apart();
      return builder.branch(anyOf(conditions), apart, [&] { return jamSide(branch.getElseRegion()); });
    };
    if (!hasAccesses(branch.getThenRegion()))
      return unlessAllTakeThen();
    return builder.branch(allOf(conditions), [&] { return jamSide(branch.getThenRegion()); }, unlessAllTakeThen);
  }

  void jamBranch(scf::IfOp branch) {
    Values conditions = forEachPoint(branch.getCondition());
    Values results = uniformity.isUniform(branch.getCondition())
                         ? builder.branch(
                               conditions.front(), [&] { return jamSide(branch.getThenRegion()); },
                               [&] { return jamSide(branch.getElseRegion()); })
                         : jamDivergent(branch, conditions);
    shareOut(branch.getResults(), results);
  }

  /// Its bounds are the same for all points.
  void jamLoop(scf::ForOp loop) {
    auto body = [&](OpBuilder &, Location, Value counter, ValueRange carried) {
      for (IRMapping &point : points)
        point.map(loop.getInductionVar(), counter);
      shareOut(loop.getRegionIterArgs(), carried);
      scf::YieldOp::create(builder, jamSide(loop.getRegion()));
    };
    Values bounds = forEachPoint({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
    auto copy = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], forEachPoint(loop.getInitArgs()), body,
                                   loop.getUnsignedCmp());
    if (loop->hasAttr(columnLoopMark) || enclosingLoop(loop, columnLoopMark))
      copy->setAttrs(loop->getAttrs());
    shareOut(loop.getResults(), copy.getResults());
    // A later copy of the whole loop would take a mapped argument to be given from outside.
    for (IRMapping &point : points)
      for (Value argument : loop.getBody()->getArguments())
        point.erase(argument);
  }

  /// The inverse of `forEachPoint`.
  void shareOut(ValueRange originals, ValueRange copies) {
    for (auto [number, point] : llvm::enumerate(points))
      point.map(originals, copies.slice(number * originals.size(), originals.size()));
  }

  IndexBuilder &builder;
  Uniformity uniformity;
  SmallVector<IRMapping> points;
  std::optional<int64_t> spacing;
  IntegerAttr brickAxis;
};

} // namespace

bool isRare(scf::IfOp branch) {
  auto visit = [](Operation *op) {
    return WalkResult(success(op->hasAttr(rareAddMark) || op->getNumRegions() != 0 || isa<LoadOp>(op) || isPure(op)));
  };
  return branch.getNumResults() == 0 && !branch.walk(visit).wasInterrupted();
}

void jamBody(IndexBuilder &builder, scf::ForOp loop, ValueRange indices, std::optional<int64_t> spacing) {
  Jammer(builder, loop, indices, spacing).jam(*loop.getBody());
}

void copyRowByRow(IndexBuilder &builder, scf::ForOp loop, ValueRange indices) {
  auto axis = loop->getAttrOfType<IntegerAttr>(brickAxisMark);
  for (auto [number, index] : llvm::enumerate(indices)) {
    IRMapping row;
    row.map(loop.getInductionVar(), index);
    for (Operation &op : loop.getBody()->without_terminator())
      copyForRow(builder, op, row, axis, number, indices.size());
  }
}

void jamGuardedBody(IndexBuilder &builder, scf::ForOp loop, ValueRange indices, scf::IfOp guard) {
  Jammer(builder, loop, indices, /*spacing=*/1).jamGuarded(loop, guard);
}

} // namespace kernelc::machine
