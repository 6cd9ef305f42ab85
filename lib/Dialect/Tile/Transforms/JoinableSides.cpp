#include "JoinableSides.h"

#include "kernelc/Analysis/AffineForms.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

bool hasWindowTest(Value condition) {
  Operation *op = condition.getDefiningOp();
  return isa_and_nonnull<arith::AndIOp>(op) ? llvm::any_of(op->getOperands(), hasWindowTest)
                                            : op && op->hasAttr(windowTestMark);
}

class SideFinder {
public:
  SideFinder(array::GridOp grid, const SeparableAxes &separable, JoinableSide side)
      : separable(separable), index(grid.getBody()->getArgument(side.gridAxis)), side(std::move(side)) {}

  std::optional<JoinableSide> run() {
    moved.insert(index);
    for (size_t next = 0; next < moved.size(); ++next)
      for (Value value = moved[next]; OpOperand &use : value.getUses())
        if (!follow(use))
          return std::nullopt;
    bool areAllOffset = llvm::all_of(side.axes, [&](Axis axis) {
      auto each = dyn_cast<EachOp>(axis.first);
      return !each || llvm::all_of(each.getBody()->getArgument(axis.second).getUses(), [&](OpOperand &use) {
        return separable.isWithinPart(&use) || windowIndices.contains(use.getOwner());
      });
    });
    return areAllOffset && !windowIndices.empty() &&
                   llvm::all_of(side.offsetUses, [&](OpOperand *use) { return abuts(use->get()); })
               ? std::optional(side)
               : std::nullopt;
  }

private:
  bool follow(OpOperand &use) {
    Operation *user = use.getOwner();
    if (user->getParentOfType<EachOp>()) {
      auto own =
          isa<arith::AddIOp>(user) ? dyn_cast<BlockArgument>(user->getOperand(1 - use.getOperandNumber())) : nullptr;
      side.offsetUses.push_back(&use);
      windowIndices.insert(user);
      return own && llvm::is_contained(side.axes, Axis(own.getOwner()->getParentOp(), own.getArgNumber()));
    }
    if (auto branch = dyn_cast<scf::IfOp>(user)) {
      side.edgeChoices.insert(branch);
      return isEdgeChoice(branch);
    }
    moved.insert_range(user->getResults());
    return isa<arith::ArithDialect>(user->getDialect()) && isPure(user);
  }

  /// Whether the next program's window starts where this one's ends.
  bool abuts(Value offset) {
    Polynomial rest = forms.formOf(offset) - forms.formOf(index) * extentOf(side.axes.front());
    return llvm::all_of(rest.getTerms(), [&](const Polynomial::Term &term) {
      return llvm::none_of(term.symbols, [&](Symbol symbol) { return moved.contains(forms.valueOf(symbol)); });
    });
  }

  const SeparableAxes &separable;
  Value index;
  JoinableSide side;
  /// The scalars that follow from the index.
  SetVector<Value> moved;
  DenseSet<Operation *> windowIndices;
  AffineForms forms;
};

bool isTestedAgainst(Value condition, Value index, Value extent) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return isTestedAgainst(both.getLhs(), index, extent) || isTestedAgainst(both.getRhs(), index, extent);
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  return test && test.getPredicate() == arith::CmpIPredicate::ult && test.getLhs() == index &&
         isEqualConstantIntOrValue(test.getRhs(), extent);
}

/// Whether a window stays harmless beyond the grid, where what was proved of its indices no longer holds.
bool keepsItsMask(OpOperand *offsetUse, const JoinableSide &side) {
  Operation *sum = offsetUse->getOwner();
  auto isMasked = [&](OpOperand &use) {
    auto access = dyn_cast<array::AccessOpInterface>(use.getOwner());
    if (!access)
      return isa<arith::CmpIOp>(use.getOwner());
    auto array = access.getView().getDefiningOp<array::ShapedOp>();
    auto mask = dyn_cast<scf::IfOp>(access->getParentOp());
    size_t axis = use.getOperandNumber() - access.getIndices().getBeginOperandIndex();
    return array && mask && access->getBlock() == mask.thenBlock() && axis < array.getExtents().size() &&
           isTestedAgainst(mask.getCondition(), use.get(), array.getExtents()[axis]);
  };
  return llvm::any_of(side.edgeChoices,
                      [&](scf::IfOp choice) { return choice.getThenRegion().isAncestor(sum->getParentRegion()); }) ||
         llvm::all_of(sum->getUses(), isMasked);
}

std::optional<WrittenWindow> findEdge(array::GridOp grid, const JoinableSide &side, ArrayRef<WrittenWindow> writes) {
  AffineForms forms;
  Polynomial number =
      forms.formOf(grid.getBody()->getArgument(side.gridAxis)) - forms.formOf(grid.getLower()[side.gridAxis]);
  auto agrees = [&](const WrittenWindow &window) {
    return window.offset && forms.formOf(window.offset) == number * extentOf(side.axes.front()) &&
           window.length() == writes.front().length();
  };
  bool areMasked = llvm::all_of(side.offsetUses, [&](OpOperand *use) { return keepsItsMask(use, side); });
  return areMasked && !writes.empty() && llvm::all_of(writes, agrees) ? std::optional(writes.front()) : std::nullopt;
}

} // namespace

bool isEdgeChoice(scf::IfOp branch) {
  return branch.elseBlock() && branch.getNumResults() == 0 && hasWindowTest(branch.getCondition());
}

std::optional<JoinableSide> findJoinableSide(array::GridOp grid, const SeparableAxes &separable, unsigned axisOfSums) {
  SmallVector<Axis> axes = separable.cutWith(axisOfSums);
  unsigned rank = grid.getLower().size();
  if (axes.empty())
    return std::nullopt;
  for (unsigned gridAxis : llvm::seq(rank - std::min(rank, 2U), rank))
    if (std::optional<JoinableSide> side = SideFinder(grid, separable, {gridAxis, axes, {}, {}, {}}).run()) {
      side->edge = findEdge(grid, *side, separable.writesAlong(axisOfSums));
      return side;
    }
  return std::nullopt;
}

} // namespace kernelc::tile
