#include "kernelc/Analysis/Ownership.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/Views.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using kernelc::array::Sharing;

namespace kernelc {

/// The view and the indices.
static SmallVector<Value> placeOf(array::AccessOpInterface access) {
  SmallVector<Value> place(access.getIndices());
  place.push_back(access.getView());
  return place;
}

static int64_t fieldOffset(array::AccessOpInterface access) {
  auto field = access.getView().getDefiningOp<array::FieldOp>();
  return field ? field.getOffsetAttr().getInt() : 0;
}

/// Extending maps different indices to different ones, so it does not bear on who owns an element.
static Value withoutExtension(Value index) {
  return isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(index.getDefiningOp()) ? index.getDefiningOp()->getOperand(0)
                                                                                : index;
}

/// The values that an integer may take, judging by the last few ops that led to it.
static ConstantIntRanges rangeOf(Value value, unsigned depth = 8) {
  unsigned width = value.getType().getIntOrFloatBitWidth();
  ConstantIntRanges range = ConstantIntRanges::maxRange(width);
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<array::ExtentOp>(op))
    return ConstantIntRanges::fromSigned(APInt::getZero(width), range.smax());
  if (!op || depth == 0 || !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
    return range;

  auto operands = llvm::map_to_vector<3>(op->getOperands(), [&](Value operand) { return rangeOf(operand, depth - 1); });
  if (auto division = dyn_cast<array::DivOp>(op); division && operands[1].smin().isStrictlyPositive())
    return division.getIsUnsigned() ? intrange::inferDivU(operands) : intrange::inferDivS(operands);
  if (auto inference = dyn_cast<InferIntRangeInterface>(op); inference && op->getNumResults() == 1)
    inference.inferResultRanges(operands, [&](Value, const ConstantIntRanges &result) { range = result; });
  return range;
}

Ownership::Ownership(array::KernelOp kernel) : grid(kernel.getGrid()), memory(kernel) {
  for (BlockArgument index : grid.getBody()->getArguments())
    alongAxis.emplace_back(index);
}

Sharing Ownership::sharingOf(array::AccumulateOp add) {
  if (isOwned(add))
    return Sharing::Owned;
  // The lanes or threads of a tile program are not grid points, so what its points share says nothing of them.
  if (grid->getParentOp()->hasAttr(tile::programMark))
    return Sharing::Unknown;

  // A private sum reaches memory late, which nothing may be able to notice.
  SmallVector<Value> place = placeOf(add);
  const MemoryUse::Memory &use = memory.of(add.getView());
  if (!use.isExposed && llvm::all_of(use.accesses, llvm::IsaPred<array::AccumulateOp>)) {
    if (areComputableOutside(place, grid))
      return Sharing::Grid;
    if (areComputableOutside(place, grid, grid.getBody()->getArguments().drop_back()))
      return Sharing::Row;
    if (alongAxis.back().areUniform(place))
      return Sharing::Neighbours;
  }
  return Sharing::Unknown;
}

bool Ownership::hasOneWriterEach(array::StoreOp store) { return isOwned(store); }

bool Ownership::isOwned(array::AccessOpInterface update) {
  Value view = update.getView();
  if ((alongAxis.empty() && !update->getParentOfType<tile::EachOp>()) ||
      array::rootOf(view).getDefiningOp<array::LocalOp>())
    return true;

  const MemoryUse::Memory &use = memory.of(view);
  if (use.isWrittenOpaquely)
    return false;
  bool isStore = isa<array::StoreOp>(update);
  auto [verdict, isNew] = owned.try_emplace({&use, use.isAddressed ? 0 : fieldOffset(update), isStore}, false);
  if (!isNew)
    return verdict->second;

  // Stores are compared only with stores, and loads with nothing: any other meeting of two points is a race anyway.
  SmallVector<array::AccessOpInterface> updates;
  for (array::AccessOpInterface access : use.accesses)
    if (!isa<array::LoadOp>(access) && isa<array::StoreOp>(access) == isStore &&
        (use.isAddressed || fieldOffset(access) == fieldOffset(update)))
      updates.push_back(access);
  auto usesThisView = [&](array::AccessOpInterface access) { return access.getView() == view; };
  bool isOneArray = !use.isAddressed || (llvm::all_of(updates, usesThisView) && areComputableOutside(view, grid));
  return verdict->second = isOneArray && keepPointsApart(updates) && keepElementsApart(updates);
}

/// Whether each grid index can be read back from some axis of the array, in the same way for all the updates.
bool Ownership::keepPointsApart(ArrayRef<array::AccessOpInterface> updates) {
  array::AccessOpInterface first = updates.front();
  SmallVector<std::optional<Window>> windows;
  for (unsigned axis : llvm::seq<unsigned>(first.getIndices().size()))
    windows.push_back(commonWindow(updates, axis));
  return llvm::all_of(grid.getBody()->getArguments(), [&](BlockArgument gridIndex) {
    return llvm::any_of(windows,
                        [&](const std::optional<Window> &window) { return window && movesOn(*window, gridIndex); });
  });
}

/// The same for the indices of each step of a tile program. One step ends before the next starts, so they may differ.
bool Ownership::keepElementsApart(ArrayRef<array::AccessOpInterface> updates) {
  llvm::MapVector<tile::EachOp, SmallVector<array::AccessOpInterface>> byStep;
  for (array::AccessOpInterface update : updates)
    if (auto each = update->getParentOfType<tile::EachOp>())
      byStep[each].push_back(update);

  for (auto &[each, inStep] : byStep) {
    for (auto [index, extent] : llvm::zip(each.getBody()->getArguments(), each.getShape())) {
      auto tellsIndex = [&](unsigned axis) {
        Polynomial form = formAlong(inStep.front(), axis);
        return multipleOf(index, form) % 2 != 0 &&
               llvm::all_of(inStep, [&](array::AccessOpInterface other) { return formAlong(other, axis) == form; });
      };
      if (extent > 1 && llvm::none_of(llvm::seq<unsigned>(inStep.front().getIndices().size()), tellsIndex))
        return false;
    }
  }
  return true;
}

Polynomial Ownership::formAlong(array::AccessOpInterface access, unsigned axis) {
  return forms.formOf(withoutExtension(access.getIndices()[axis]));
}

/// The index of the grid or of a step, if the term is a constant multiple of one.
BlockArgument Ownership::counterIn(const Polynomial::Term &term) const {
  return term.symbols.size() == 1 ? dyn_cast<BlockArgument>(withoutExtension(forms.valueOf(term.symbols.front())))
                                  : nullptr;
}

/// The `c` of `c * counter + rest`, if the rest stays the same throughout the op that counts; else zero.
Integer Ownership::multipleOf(BlockArgument counter, const Polynomial &form) const {
  auto isFixed = [&](Symbol symbol) {
    return areComputableOutside(forms.valueOf(symbol), counter.getOwner()->getParentOp());
  };
  Integer multiple(0);
  for (const Polynomial::Term &term : form.getTerms()) {
    if (multiple == 0 && counterIn(term) == counter)
      multiple = term.coefficient;
    else if (!llvm::all_of(term.symbols, isFixed))
      return Integer(0);
  }
  return multiple;
}

/// What the updates cover of an axis in one grid point, if all of them start at the same place.
std::optional<Ownership::Window> Ownership::commonWindow(ArrayRef<array::AccessOpInterface> updates, unsigned axis) {
  std::optional<Window> common;
  for (array::AccessOpInterface update : updates) {
    Polynomial form = formAlong(update, axis);
    Window window{form, Integer(1), withoutExtension(update.getIndices()[axis]).getType().getIntOrFloatBitWidth()};
    for (const Polynomial::Term &term : form.getTerms()) {
      BlockArgument counter = counterIn(term);
      auto each = counter ? dyn_cast<tile::EachOp>(counter.getOwner()->getParentOp()) : nullptr;
      if (each && term.coefficient > 0) {
        window.start = window.start - Polynomial::of(term.symbols.front()) * term.coefficient;
        window.length += term.coefficient * (each.getShape()[counter.getArgNumber()] - 1);
      }
    }
    if (common && (common->start != window.start || common->bits != window.bits))
      return std::nullopt;
    if (!common || common->length < window.length)
      common = window;
  }
  return common;
}

/// Whether no two values of a grid index have windows that meet. Odd multiples differ even where they wrap; otherwise
/// the grid must be too short for the windows to come round to the first.
bool Ownership::movesOn(const Window &window, BlockArgument gridIndex) {
  Integer step = llvm::abs(multipleOf(gridIndex, window.start));
  if (window.length == 1 && step % 2 != 0)
    return true;
  unsigned axis = gridIndex.getArgNumber();
  Integer points = Integer(rangeOf(grid.getUpper()[axis]).smax().getSExtValue()) -
                   Integer(rangeOf(grid.getLower()[axis]).smin().getSExtValue());
  return step >= window.length && step * (points - 1) + window.length <= Integer(llvm::maxIntN(window.bits)) * 2 + 2;
}

bool Ownership::isCertainRace(array::StoreOp store) {
  if (store->getParentOp() != grid)
    return false;
  for (auto [uniformity, lower, upper] : llvm::zip(alongAxis, grid.getLower(), grid.getUpper())) {
    std::optional<int64_t> first = getConstantIntValue(lower), end = getConstantIntValue(upper);
    bool isShared = !(first && end && (*end <= *first || *end - 1 == *first)) && uniformity.areUniform(placeOf(store));
    if (isShared && (!uniformity.isUniform(store.getValue()) || readsMemoryOf(store.getValue(), store.getView())))
      return true;
  }
  return false;
}

bool Ownership::readsMemoryOf(Value value, Value view) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (auto load = dyn_cast_or_null<array::LoadOp>(op); load && load.getView() == view)
      return true;
    if (op)
      sources.insert_range(op->getOperands());
  }
  return false;
}

} // namespace kernelc
