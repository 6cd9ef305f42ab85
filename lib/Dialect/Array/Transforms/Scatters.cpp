#include "Scatters.h"

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/MemoryUse.h"

using namespace mlir;

namespace kernelc::array {
namespace {

constexpr int64_t maxShift = 16;
constexpr size_t fewestRows = 3;
/// Of the clamps, choices and remainders around an index.
constexpr unsigned maxDepth = 4;

std::optional<int64_t> asSmall(const Polynomial &form) {
  std::optional<Integer> constant = form.asConstant();
  return constant && abs(*constant) <= maxShift ? std::optional(int64_t(*constant)) : std::nullopt;
}

class ScatterFinder {
public:
  explicit ScatterFinder(GridOp grid) : grid(grid), point(grid.getBody()->getArguments()) {}

  std::optional<Scatter> find(ShapedOp array, const MemoryUse::Memory &memory) {
    if (memory.isAddressed || memory.isExposed || !isa<Float32Type, Float64Type>(array.getType().getElementType()) ||
        !hasElementForEachPoint(array))
      return std::nullopt;
    Scatter scatter{array, {}, {}, {}};
    std::set<Scatter::Numbers> rows;
    for (AccessOpInterface access : memory.accesses) {
      auto add = dyn_cast<AccumulateOp>(*access);
      std::optional<Scatter::Place> place = add ? placeOf(add, array) : std::nullopt;
      if (!place)
        return std::nullopt;
      rows.emplace(ArrayRef(place->shift).drop_back());
      scatter.shifts.insert(place->shift);
      scatter.components.insert(place->component);
      scatter.places[add] = *place;
    }
    return rows.size() >= fewestRows ? std::optional(scatter) : std::nullopt;
  }

private:
  /// Forms are exact only modulo the width, but nothing wraps a little below an extent.
  bool hasElementForEachPoint(ShapedOp array) {
    return array.getExtents().size() >= point.size() &&
           llvm::all_of(llvm::zip(grid.getLower(), grid.getUpper(), array.getExtents()), [&](auto axis) {
             auto [lower, upper, extent] = axis;
             return getConstantIntValue(lower) >= 0 && extent.getType() == upper.getType() &&
                    asSmall(forms.formOf(extent) - forms.formOf(upper)) >= 0;
           });
  }

  std::optional<Scatter::Place> placeOf(AccumulateOp add, ShapedOp array) {
    if (add.getView() != array.getResult() || !areComputableOutside(add.getIndices(), grid, point))
      return std::nullopt;
    Scatter::Place place;
    for (auto [index, own] : llvm::zip(add.getIndices(), point)) {
      std::optional<int64_t> shift = index.getType() == own.getType() ? guessShift(index, own, 0) : std::nullopt;
      if (!shift)
        return std::nullopt;
      place.shift.push_back(*shift);
    }
    for (auto [index, extent] : llvm::drop_begin(llvm::zip(add.getIndices(), array.getExtents()), point.size())) {
      int64_t component = getConstantIntValue(index).value_or(-1);
      if (component < 0 || component >= getConstantIntValue(extent).value_or(0))
        return std::nullopt;
      place.component.push_back(component);
    }
    return place;
  }

  /// Of two that are possible, the nearer is mostly the one for the border.
  std::optional<int64_t> guessShift(Value index, Value own, unsigned depth) {
    std::optional<int64_t> shift = asSmall(forms.formOf(index) - forms.formOf(own));
    Operation *op = index.getDefiningOp();
    if (shift || !op || depth == maxDepth)
      return shift;
    if (isa<RemOp, arith::RemUIOp, arith::RemSIOp>(op))
      return guessShiftAround(op->getOperand(0), op->getOperand(1), own);
    if (!isa<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(op))
      return std::nullopt;
    for (Value operand : op->getOperands().take_back(2))
      if (auto other = guessShift(operand, own, depth + 1); other && (!shift || std::abs(*other) > std::abs(*shift)))
        shift = other;
    return shift;
  }

  /// Of `(x + 1) % w` or `(x + w - 1) % w`. A divisor may have been made safe by a `max` with 1.
  std::optional<int64_t> guessShiftAround(Value dividend, Value divisor, Value own) {
    if (auto guard = divisor.getDefiningOp<arith::MaxSIOp>())
      divisor = guard.getLhs();
    Polynomial distance = forms.formOf(dividend) - forms.formOf(own);
    std::optional<int64_t> beforeLap = asSmall(distance - forms.formOf(divisor));
    return asSmall(distance) ? asSmall(distance) : beforeLap;
  }

  GridOp grid;
  ValueRange point;
  AffineForms forms;
};

} // namespace

SmallVector<Scatter, 0> findScatters(KernelOp kernel) {
  MemoryUse memory(kernel);
  ScatterFinder finder(kernel.getGrid());
  SmallVector<Scatter, 0> scatters;
  for (auto array : kernel.getOps<ShapedOp>())
    if (std::optional<Scatter> scatter = finder.find(array, memory.of(array)))
      scatters.push_back(std::move(*scatter));
  return scatters;
}

} // namespace kernelc::array
