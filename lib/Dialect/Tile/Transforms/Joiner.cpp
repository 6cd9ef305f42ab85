#include "Joiner.h"

#include "BulkWindows.h"

#include <numeric>

using namespace mlir;

namespace kernelc::tile {

bool writesArgument(Operation *op) {
  auto access = dyn_cast<array::AccessOpInterface>(op);
  return access && !isa<array::LoadOp>(op) && access.getView().getDefiningOp<array::ShapedOp>();
}

namespace {

using Predicate = arith::CmpIPredicate;

/// Whether two programs may both write an element: each does so once, with a value that neither can change.
bool canRepeatWrites(array::GridOp grid) {
  auto isRepeatable = [&](array::AccessOpInterface access) {
    if (array::rootOf(access.getView()).getDefiningOp<array::LocalOp>())
      return true;
    if (auto load = dyn_cast<array::LoadOp>(*access))
      return load.getInvariant();
    auto excludes = [&](Operation *other) {
      return other == access || !writesArgument(other) || insideMutuallyExclusiveRegions(access, other);
    };
    return isa<array::StoreOp>(access) && !access->getParentOfType<LoopLikeOpInterface>() &&
           llvm::all_of(access.getView().getUsers(), excludes);
  };
  return !grid.walk([&](array::AccessOpInterface access) { return WalkResult(success(isRepeatable(access))); })
              .wasInterrupted();
}

/// The last program of an axis moves back to end with it, so that all its accesses are those of the user's programs. It
/// leaves out the writes that its neighbour has too, where repeating them could show. If the grid reaches the side's
/// edge, such a program rather stays in its place and relies on its masks, as does one that is longer than the axis.
class Joiner {
public:
  Joiner(array::GridOp grid, const JoinableSide &side, int64_t extent)
      : grid(grid), side(side), unit(std::gcd(extent, extentOf(side.axes.front()))),
        given(extentOf(side.axes.front()) / unit), joined(extent / unit), builder(grid) {}

  void run() {
    bool needsMasks = joined > 1 && !canRepeatWrites(grid);
    divideGrid(needsMasks);
    for (scf::IfOp choice : side.edgeChoices)
      askAllPrograms(choice);
    shiftWindows();
    for (Axis axis : side.axes) {
      setExtent(axis, joined * unit);
      if (auto each = dyn_cast<EachOp>(axis.first); each && needsMasks)
        maskWrites(each, each.getBody()->getArgument(axis.second));
    }
  }

private:
  void divideGrid(bool needsMasks) {
    Value lower = grid.getLower()[side.gridAxis], index = grid.getBody()->getArgument(side.gridAxis);
    auto constant = [&](int64_t number) { return builder.constant(number, lower.getType()); };
    auto divide = [&](Value units, int64_t by) { return builder.quotient(units, constant(by)); };
    auto divideUp = [&](Value units, int64_t by) { return builder.add(divide(builder.add(units, -1), by), 1); };
    auto inElements = [&](Value units) { return builder.multiply(builder.cast(units, builder.getI32Type()), unit); };
    Value ofGrid = builder.multiply(builder.subtract(grid.getUpper()[side.gridAxis], lower), given), length = ofGrid;
    Value reachesEdge;
    if (side.edge) {
      Value needed = divideUp(builder.max(builder.cast(side.edge->length(), lower.getType()), constant(1)), unit);
      reachesEdge = builder.compare(Predicate::sge, ofGrid, needed);
      length = builder.max(builder.min(ofGrid, needed), constant(joined));
    }
    Value count = divideUp(length, joined), lastStart = builder.add(length, -joined);
    if (side.edge && needsMasks)
      lastStart = builder.select(reachesEdge, builder.multiply(builder.add(count, -1), joined), lastStart);
    grid.getUpperMutable()[side.gridAxis].set(count);
    grid.getLowerMutable()[side.gridAxis].set(constant(0));

    auto uses = llvm::to_vector(llvm::make_pointer_range(index.getUses()));
    builder.setInsertionPointToStart(grid.getBody());
    Value due = builder.multiply(index, joined), start = builder.min(due, lastStart);
    if (side.edge)
      isWithinGrid =
          builder.named(builder.compare(Predicate::sle, start, builder.add(ofGrid, -joined)), "is_within_grid");
    first = builder.named(builder.add(divide(start, given), lower), "first_joined");
    last = builder.named(builder.add(divide(builder.add(start, joined - 1), given), lower), "last_joined");
    if (given > 1)
      shift = builder.named(inElements(builder.both(start, constant(given - 1))), "shift");
    repeated = builder.named(inElements(builder.subtract(due, start)), "repeated");
    for (OpOperand *use : uses)
      use->set(first);
  }

  /// The windows lie in a row, so all are inside if the first and the last are.
  void askAllPrograms(scf::IfOp choice) {
    builder.setInsertionPoint(choice);
    IRMapping ofLast;
    ofLast.map(first, last);
    Value condition = choice.getCondition();
    condition = builder.both(condition, cloneDependents(condition, ofLast));
    choice.getConditionMutable().assign(isWithinGrid ? builder.both(condition, isWithinGrid) : condition);
  }

  /// Both sides of an edge's choice keep one corner, as bulk copies need it.
  void shiftWindows() {
    if (!shift)
      return;
    DenseMap<Value, Value> shifted;
    for (OpOperand *use : side.offsetUses) {
      Value offset = use->get(), &moved = shifted[offset];
      if (!moved) {
        builder.setInsertionPointAfterValue(offset == first ? repeated : offset);
        moved = arith::AddIOp::create(builder, offset, builder.cast(shift, offset.getType()));
      }
      use->set(moved);
    }
  }

  /// Unlike `cloneSlice`, copies only what follows from the mapped values. The rest may come from memory.
  Value cloneDependents(Value value, IRMapping &mapping) {
    Operation *op = value.getDefiningOp();
    if (!mapping.contains(value) && op && !isDefinedOutside(value, grid)) {
      bool changes = false;
      for (Value operand : op->getOperands())
        changes |= cloneDependents(operand, mapping) != operand;
      mapping.map(value,
                  changes ? builder.clone(*op, mapping)->getResult(cast<OpResult>(value).getResultNumber()) : value);
    }
    return mapping.lookupOrDefault(value);
  }

  void maskWrites(EachOp each, Value own) {
    SetVector<Operation *> masked;
    each.walk([&](Operation *op) {
      auto test = dyn_cast<scf::IfOp>(op->getParentOp());
      if (writesArgument(op))
        masked.insert(test && !test.elseBlock() ? test : op);
    });
    if (masked.empty())
      return;
    if (auto choice = dyn_cast<scf::IfOp>(each->getParentOp());
        choice && isEdgeChoice(choice) && each->getBlock() == choice.thenBlock()) {
      builder.setInsertionPoint(choice);
      return choice.getConditionMutable().assign(builder.both(choice.getCondition(), builder.isZero(repeated)));
    }
    for (Operation *op : masked) {
      builder.setInsertionPoint(op);
      auto isNew = arith::CmpIOp::create(builder, Predicate::sge, own, repeated);
      isNew->setAttr(skipsFirstMark, builder.getUnitAttr());
      if (auto test = dyn_cast<scf::IfOp>(op))
        test.getConditionMutable().assign(builder.both(test.getCondition(), isNew));
      else
        op->moveBefore(scf::IfOp::create(builder, isNew).thenYield());
    }
  }

  array::GridOp grid;
  const JoinableSide &side;
  /// In elements; and in such units, the extents of the user's tile and the new one.
  int64_t unit, given, joined;
  TileBuilder builder;
  /// The indices of the user's programs that this one reaches into.
  Value first, last;
  /// How many elements it starts past the first, which is null for none; and how many its neighbour has too.
  Value shift, repeated;
  /// Null without an edge, when every program is.
  Value isWithinGrid;
};

} // namespace

void retile(array::GridOp grid, const JoinableSide &side, int64_t extent) { Joiner(grid, side, extent).run(); }

} // namespace kernelc::tile
