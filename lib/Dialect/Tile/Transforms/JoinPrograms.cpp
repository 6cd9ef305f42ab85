// Small tiles read their operands more often than Hopper can deliver them. For a large grid, the launcher then takes a
// variant in which neighbouring programs run as one. Every sum keeps its order.

#include "JoinableSides.h"
#include "Operands.h"
#include "Products.h"
#include "SummingLoops.h"
#include "Updates.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_JOINPROGRAMS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

/// They take half of the registers of two warpgroups.
constexpr int64_t bestRows = 128, bestColumns = 256;
/// Two stages fit shared memory.
constexpr int64_t maxTripBytes = 96 << 10;
/// Of the tiles outside the loop, most of which live in registers.
constexpr int64_t maxOtherBytes = 272 << 10;

/// For the rows, and for the columns.
using Sides = std::array<std::optional<JoinableSide>, 2>;
using Factors = std::array<int64_t, 2>;

Sides findSides(array::GridOp grid, const SeparableAxes &separable) {
  return {findJoinableSide(grid, separable, 0), findJoinableSide(grid, separable, 1)};
}

bool fits(array::GridOp grid, const Sides &sides, Factors factors) {
  auto joinedSize = [&](array::LocalOp tile) {
    int64_t size = llvm::product_of(tile.getShape());
    for (auto [side, factor] : llvm::zip(sides, factors))
      if (side && llvm::is_contained(llvm::make_first_range(side->axes), tile.getOperation()))
        size *= factor;
    return size;
  };
  int64_t sums = 0, tripBytes = 0, otherBytes = 0;
  grid.walk([&](ProductOp product) {
    sums += joinedSize(programLocalOf(product.getSums()));
    for (Value operand : {product.getLhs(), product.getRhs()})
      tripBytes += joinedSize(programLocalOf(operand)) * halfBytes;
  });
  grid.walk([&](array::LocalOp tile) {
    if (programLocalOf(tile) && !tile->getParentOfType<scf::ForOp>())
      otherBytes += joinedSize(tile) * tile.getType().getElementSize();
  });
  return sums <= bestRows * bestColumns && tripBytes <= maxTripBytes && otherBytes <= maxOtherBytes;
}

Factors chooseFactors(array::GridOp grid) {
  Sides sides = findSides(grid, SeparableAxes(grid));
  Factors factors = {1, 1};
  auto grow = [&](unsigned side, int64_t limit) {
    for (Factors larger = factors; sides[side]; factors = larger) {
      larger[side] *= 2;
      if (extentOf(sides[side]->axes.front()) * larger[side] > limit || !fits(grid, sides, larger))
        return;
    }
  };
  grow(0, bestRows);
  grow(1, bestColumns);
  grow(0, bestColumns);
  return factors;
}

bool writesArgument(Operation *op) {
  auto access = dyn_cast<array::AccessOpInterface>(op);
  return access && !isa<array::LoadOp>(op) && access.getView().getDefiningOp<array::ShapedOp>();
}

/// The last joined program of an axis moves back to end with it, so that all its accesses are those of real programs.
/// It leaves out the writes of those that its neighbour has too.
class Joiner {
public:
  Joiner(array::GridOp grid, const JoinableSide &side, int64_t factor)
      : grid(grid), side(side), factor(factor), extent(extentOf(side.axes.front())), builder(grid) {}

  void run() {
    divideGrid();
    for (scf::IfOp choice : side.edgeChoices)
      askAllPrograms(choice);
    for (Axis axis : side.axes) {
      setExtent(axis, extent * factor);
      if (auto each = dyn_cast<EachOp>(axis.first))
        maskWrites(each, each.getBody()->getArgument(axis.second));
    }
  }

private:
  void divideGrid() {
    Value lower = grid.getLower()[side.gridAxis], index = grid.getBody()->getArgument(side.gridAxis);
    Value count = builder.subtract(grid.getUpper()[side.gridAxis], lower);
    Value joined = builder.quotient(builder.add(count, -1), builder.constant(factor, count.getType()));
    grid.getUpperMutable()[side.gridAxis].set(builder.add(joined, 1));
    grid.getLowerMutable()[side.gridAxis].set(builder.constant(0, lower.getType()));

    auto uses = llvm::to_vector(llvm::make_pointer_range(index.getUses()));
    builder.setInsertionPointToStart(grid.getBody());
    Value due = builder.multiply(index, factor), start = builder.min(due, builder.add(count, -factor));
    first = builder.named(builder.add(start, lower), "first_joined");
    repeated = builder.multiply(builder.cast(builder.subtract(due, start), builder.getI32Type()), extent);
    builder.named(repeated, "repeated");
    for (OpOperand *use : uses)
      use->set(first);
  }

  /// The windows lie in a row, so all are inside if the first and the last are.
  void askAllPrograms(scf::IfOp choice) {
    builder.setInsertionPoint(choice);
    IRMapping ofLast;
    ofLast.map(first, builder.add(first, factor - 1));
    Value condition = choice.getCondition();
    choice.getConditionMutable().assign(builder.both(condition, cloneDependents(condition, ofLast)));
  }

  /// Copies only what follows from the mapped values.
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
      Value isNew = builder.compare(Predicate::sge, own, repeated);
      if (auto test = dyn_cast<scf::IfOp>(op))
        test.getConditionMutable().assign(builder.both(test.getCondition(), isNew));
      else
        op->moveBefore(scf::IfOp::create(builder, isNew).thenYield());
    }
  }

  array::GridOp grid;
  const JoinableSide &side;
  int64_t factor, extent;
  TileBuilder builder;
  /// The index of the first program, and how many elements belong to those that the neighbour has too.
  Value first, repeated;
};

bool mayJoin(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  if (!kernel.getFast() || kernel->hasAttr(warpsMark) || kernel->hasAttr(stagesMark) ||
      kernel->hasAttr(array::roundsAlikeMark) || !findSummingLoop(*grid.getBody()) || contains<array::CheckOp>(grid))
    return false;
  auto suits = [](Operation *op) {
    if (auto product = dyn_cast<ProductOp>(op))
      return WalkResult(success(usesTensorCores(product)));
    // A write that is left out has no old value to give.
    return WalkResult(success(!writesArgument(op) || op->use_empty()));
  };
  return !grid.walk(suits).wasInterrupted();
}

struct JoinPrograms : impl::JoinProgramsBase<JoinPrograms> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<array::KernelOp>()) {
      Factors factors = mayJoin(kernel) ? chooseFactors(kernel.getGrid()) : Factors{1, 1};
      if (factors == Factors{1, 1})
        continue;
      OpBuilder builder(kernel);
      auto variant = cast<array::KernelOp>(builder.clone(*kernel));
      variant.setSymName((kernel.getUserName() + ".joined").str());
      array::GridOp grid = variant.getGrid();
      std::array<int32_t, 2> fromLast = {1, 1};
      for (Sides sides = findSides(grid, SeparableAxes(grid)); auto [side, factor] : llvm::zip(sides, factors)) {
        if (factor == 1)
          continue;
        fromLast[grid.getLower().size() - 1 - side->gridAxis] = int32_t(factor);
        Joiner(grid, *side, factor).run();
      }
      variant->setAttr(machine::joinedMark, builder.getDenseI32ArrayAttr(fromLast));
    }
  }
};

} // namespace
} // namespace kernelc::tile
