#include "Adds.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_JAMPOINTS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// Whether a branch is there only for adds that few points make.
bool isRare(scf::IfOp branch) {
  auto visit = [](Operation *op) {
    return WalkResult(success(op->hasAttr(rareAddMark) || op->getNumRegions() != 0 || isa<LoadOp>(op) || isPure(op)));
  };
  return branch.getNumResults() == 0 && !branch.walk(visit).wasInterrupted();
}

/// Copies each op once for every point before it goes on to the next op, and what is uniform only once.
class Jammer {
public:
  /// `spacing` is how far apart the points lie along their row, if that is a constant.
  Jammer(IndexBuilder &builder, scf::ForOp loop, ValueRange indices, std::optional<int64_t> spacing)
      : builder(builder), uniformity(cast<BlockArgument>(loop.getInductionVar())), points(indices.size()),
        spacing(spacing), brickAxis(loop->getAttrOfType<IntegerAttr>(brickAxisMark)) {
    for (auto [index, point] : llvm::zip(indices, points))
      point.map(loop.getInductionVar(), index);
  }

  void jam(Block &block) { jam(block.without_terminator()); }

  /// `guard` is all the work of `loop`. Unless every point takes its first side, they run one after another.
  void jamGuarded(scf::ForOp loop, scf::IfOp guard) {
    jam({loop.getBody()->begin(), guard->getIterator()});
    choose(
        allOf(forEachPoint(guard.getCondition())), [&] { return jamSide(guard.getThenRegion()); },
        [&] { return Values(builder.clone(*loop)->getResults()); });
  }

private:
  using Values = SmallVector<Value>;

  void jam(llvm::iterator_range<Block::iterator> ops) {
    for (Operation &op : ops) {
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
      else if (auto mark = op.getAttrOfType<DenseI64ArrayAttr>(rowShiftMark);
               mark && brickAxis && mark[0] == brickAxis.getInt())
        copyShiftedRow(&op, mark[1], mark[2]);
      else
        copyForEachPoint(&op);
    }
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

  /// Where the index lies between those of the points, a clamp has nothing to do. And a load may then as well be made
  /// if any point wants to, which gives neighbours one mask.
  void copyShifted(Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    Value wanted = load && load.getMask() ? anyOf(forEachPoint(load.getMask())) : nullptr;
    auto shift = op->getAttrOfType<IntegerAttr>(shiftMark);
    for (auto [number, point] : llvm::enumerate(points)) {
      bool isAtPoint = shift ? number * *spacing + shift.getInt() <= (points.size() - 1) * *spacing
                             : uniformity.areUniform({load.getBase(), load.getOffset()});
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

  /// Likewise where the row that it names is one of the brick's.
  void copyShiftedRow(Operation *op, int64_t shift, unsigned passedOperand) {
    for (auto [number, point] : llvm::enumerate(points)) {
      if (number + shift < points.size())
        point.map(op->getResult(0), point.lookupOrDefault(op->getOperand(passedOperand)));
      else
        builder.clone(*op, point);
    }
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
    if (isRare(branch))
      return choose(anyOf(conditions), apart, [] { return Values(); });
    auto unlessAllTakeThen = [&] {
      if (!hasAccesses(branch.getElseRegion()))
        return apart();
      return choose(anyOf(conditions), apart, [&] { return jamSide(branch.getElseRegion()); });
    };
    if (!hasAccesses(branch.getThenRegion()))
      return unlessAllTakeThen();
    return choose(allOf(conditions), [&] { return jamSide(branch.getThenRegion()); }, unlessAllTakeThen);
  }

  void jamBranch(scf::IfOp branch) {
    Values conditions = forEachPoint(branch.getCondition());
    Values results = uniformity.isUniform(branch.getCondition())
                         ? choose(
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

SmallVector<Value> countFrom(IndexBuilder &builder, Value start, int64_t count) {
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t number) { return builder.add(start, number); });
}

/// The branch that a body consists of, if a copy of it for each point would be too much code.
scf::IfOp largeGuardOf(scf::ForOp loop, int64_t count) {
  constexpr int64_t maxCopiedSize = 800;
  auto guard = dyn_cast_or_null<scf::IfOp>(loop.getBody()->getTerminator()->getPrevNode());
  auto isArithmetic = [&](Operation &op) { return &op == guard || (op.getNumRegions() == 0 && isPure(&op)); };
  return guard && sizeOf(guard) * count > maxCopiedSize && llvm::all_of(*loop.getBody(), isArithmetic) ? guard
                                                                                                       : nullptr;
}

/// The loop itself stays for the groups at the ends of a row, which may be incomplete.
void jam(scf::ForOp loop, int64_t count) {
  Uniformity alongRow = alongJammedRow(cast<BlockArgument>(loop.getInductionVar()));
  sinkAdds(*loop.getBody(), [&](AddOp add) { return !alongRow.isVarying(add.getOffset()); });

  IndexBuilder builder(loop);
  Value length = builder.subtract(loop.getUpperBound(), loop.getLowerBound());
  Value isWhole = builder.compare(arith::CmpIPredicate::eq, length, builder.constant(count, length.getType()));
  loop->removeAttr(pointLoopMark);
  bool isAlwaysWhole = matchPattern(isWhole, m_One());
  if (!isAlwaysWhole) {
    auto branch = scf::IfOp::create(builder, isWhole, /*withElseRegion=*/true);
    loop->moveBefore(branch.elseYield());
    builder.setInsertionPoint(branch.thenYield());
  }

  // A whole group starts at a multiple of its size, and rounding down says so.
  Value start = builder.roundDown(loop.getLowerBound(), count);
  start.setLoc(loop.getInductionVar().getLoc());
  Jammer jammer(builder, loop, countFrom(builder, start, count), /*spacing=*/1);
  if (scf::IfOp guard = largeGuardOf(loop, count))
    jammer.jamGuarded(loop, guard);
  else
    jammer.jam(*loop.getBody());
  if (isAlwaysWhole)
    loop.erase();
}

/// A loop over the rows of a whole brick, which leaves nothing behind. What rows share, they read in different trips of
/// their loops, so those are unrolled.
void jamRows(scf::ForOp loop, int64_t count) {
  loop.getBody()->walk([](scf::ForOp inner) { unrollFully(inner, constantTrips(inner).value_or(0)); });
  sinkAdds(*loop.getBody(), [](AddOp) { return true; });
  IndexBuilder builder(loop);
  Jammer(builder, loop, countFrom(builder, loop.getLowerBound(), count), /*spacing=*/std::nullopt).jam(*loop.getBody());
  loop.erase();
}

void jamSpaced(scf::ForOp loop, int64_t count, int64_t spacing) {
  sinkAdds(*loop.getBody(), [](AddOp) { return true; });
  IndexBuilder builder(loop);
  Jammer(builder, loop, countFrom(builder, loop.getLowerBound(), count), spacing).jam(*loop.getBody());
  loop.erase();
}

/// Whether a point may run a second time in step with itself, if it then adds only zeros. Under a branch that points
/// differ on they are not in step, so the second run would see or undo what the first has changed there.
bool isRepeatable(scf::ForOp row) {
  Uniformity alongRow(cast<BlockArgument>(row.getInductionVar()));
  auto dependsOnMemory = [](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    return isa<AddOp>(op) || (load && !load.getInvariant()) ? WalkResult::interrupt() : WalkResult::advance();
  };
  auto visit = [&](Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return WalkResult(success(alongRow.isUniform(branch.getCondition()) || !contains<StoreOp>(op) ||
                                !op->walk(dependsOnMemory).wasInterrupted()));
    return WalkResult(success(isa<LoadOp, StoreOp, PrefetchOp, AddOp, SumOp, IncreaseOp, ChallengeOp, TotalOp,
                                  PoolRowsOp, array::CheckOp, scf::ForOp>(op) ||
                              (op->getNumRegions() == 0 && isPure(op))));
  };
  return !row.getBody()->walk(visit).wasInterrupted();
}

/// Makes a trip past the end of the row one more run of the point at `first`, which takes no branch.
void repeatPastEnd(scf::ForOp row, Value first) {
  Value index = row.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(index.getUses()));
  IndexBuilder builder(&row.getBody()->front());
  Value exists = builder.compare(arith::CmpIPredicate::ult, index, row.getUpperBound());
  Value point = arith::SelectOp::create(builder, index.getLoc(), exists, index, first);
  for (OpOperand *use : uses)
    use->set(point);

  auto countOnce = [&](auto add) {
    builder.setInsertionPoint(add);
    Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(add.getValue().getType()));
    add.getValueMutable().assign(arith::SelectOp::create(builder, exists, add.getValue(), zero));
  };
  // The totals of a column may hold those of other threads.
  bool sumsColumns = contains<PoolRowsOp>(row);
  row.walk([&](Operation *op) {
    if (!sumsColumns || enclosingLoop(op, columnLoopMark))
      TypeSwitch<Operation *>(op).Case<AddOp, IncreaseOp>(countOnce);
  });
}

int64_t countUsualLoads(scf::ForOp row) {
  int64_t loads = 0;
  row.walk<WalkOrder::PreOrder>([&](Operation *op) {
    loads += isa<LoadOp>(op);
    auto branch = dyn_cast<scf::IfOp>(op);
    return branch && isRare(branch) ? WalkResult::skip() : WalkResult::advance();
  });
  return loads;
}

/// Without wide loads a thread has too few bytes in flight, so it runs several of its trips along a row as one.
void jamTrips(scf::ForOp row, int64_t points) {
  constexpr int64_t maxSize = 600, maxLoadsForFourTrips = 4;
  int64_t loads = countUsualLoads(row), maxTrips = loads <= maxLoadsForFourTrips ? 4 : 2;
  int64_t trips = std::min<int64_t>({points, maxTrips, int64_t(llvm::bit_floor<uint64_t>(maxSize / sizeOf(row)))});
  if (trips < 2 || loads == 0 || !isRepeatable(row))
    return;
  sinkAdds(*row.getBody(), [](AddOp) { return true; });

  // A launch has about one thread for `points` of a row's fewer than 2^31, so no index wraps as an unsigned number.
  IndexBuilder builder(row);
  Value step = arith::MulIOp::create(builder, row.getStep(), builder.constant(trips, row.getStep().getType()));
  auto jammed = scf::ForOp::create(builder, row.getLowerBound(), row.getUpperBound(), step);
  jammed->setAttrs(row->getAttrs());

  builder.setInsertionPointToStart(jammed.getBody());
  SmallVector<Value> indices = {builder.named(jammed.getInductionVar(), "first")};
  while (std::ssize(indices) < trips)
    indices.push_back(arith::AddIOp::create(builder, indices.back(), row.getStep()));
  repeatPastEnd(row, indices.front());
  Jammer(builder, row, indices, /*spacing=*/std::nullopt).jam(*row.getBody());
  row.erase();
}

struct JamPoints : impl::JamPointsBase<JamPoints> {
  void runOnOperation() override {
    int64_t points = getOperation().getPointsPerThread();
    auto isOverRows = [](scf::ForOp loop) { return loop->hasAttr(pointLoopMark) && constantTrips(loop); };
    getOperation().walk([&](scf::ForOp loop) {
      if (isOverRows(loop))
        jamRows(loop, *constantTrips(loop));
    });
    getOperation().walk([&](scf::ForOp loop) {
      if (Attribute mark = loop->getAttr(pointLoopMark))
        jam(loop, isa<IntegerAttr>(mark) ? cast<IntegerAttr>(mark).getInt() : points);
    });
    getOperation().walk([&](scf::ForOp loop) {
      if (auto spacing = loop->getAttrOfType<IntegerAttr>(spacedPointsMark))
        jamSpaced(loop, *constantTrips(loop), spacing.getInt());
      else if (loop->removeAttr(jammedTripsMark) && loop.getInitArgs().empty())
        jamTrips(loop, points);
    });
  }
};

} // namespace
} // namespace kernelc::machine
