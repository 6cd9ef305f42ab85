#include "Scatters.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Shifts.h"

using namespace mlir;

namespace kernelc::array {
namespace {

constexpr size_t fewestRows = 3;

class ScatterFinder {
public:
  explicit ScatterFinder(GridOp grid) : grid(grid), point(grid.getBody()->getArguments()) {
    for (unsigned axis = 0; axis < point.size(); ++axis)
      axes.emplace_back(grid, axis);
  }

  std::optional<Scatter> find(ShapedOp array, const MemoryUse::Memory &memory) {
    if (memory.isAddressed || memory.isExposed || !isa<Float32Type, Float64Type>(array.getType().getElementType()) ||
        !hasElementForEachPoint(array))
      return std::nullopt;
    Scatter scatter{array, {}, {}, {}};
    std::set<Scatter::Numbers> rows;
    for (AccessOpInterface access : memory.accesses) {
      auto add = dyn_cast<AccumulateOp>(*access);
      std::optional<Scatter::Place> place = add ? placeOf(access, array) : std::nullopt;
      if (!place)
        return std::nullopt;
      rows.emplace(ArrayRef(place->shift).drop_back());
      scatter.shifts.insert(place->shift);
      scatter.components.insert(place->component);
      scatter.places[add] = *place;
    }
    return rows.size() >= fewestRows ? std::optional(scatter) : std::nullopt;
  }

  bool isOwn(LoadOp load) {
    auto array = load.getView().getDefiningOp<ShapedOp>();
    return array && hasElementForEachPoint(array) && placeOf(load, array) &&
           llvm::equal(load.getIndices().take_front(point.size()), point);
  }

private:
  bool hasElementForEachPoint(ShapedOp array) {
    auto liesWithin = [](auto axis) { return std::get<0>(axis).slackIn(std::get<1>(axis)).has_value(); };
    return array.getExtents().size() >= point.size() && llvm::all_of(llvm::zip(axes, array.getExtents()), liesWithin);
  }

  std::optional<Scatter::Place> placeOf(AccessOpInterface access, ShapedOp array) {
    if (access.getView() != array.getResult() || !areComputableOutside(access.getIndices(), grid, point))
      return std::nullopt;
    Scatter::Place place;
    for (auto [index, axis] : llvm::zip(access.getIndices(), axes)) {
      std::optional<int64_t> shift = axis.shiftOf(index);
      if (!shift)
        return std::nullopt;
      place.shift.push_back(*shift);
    }
    for (auto [index, extent] : llvm::drop_begin(llvm::zip(access.getIndices(), array.getExtents()), point.size())) {
      int64_t component = getConstantIntValue(index).value_or(-1);
      if (component < 0 || component >= getConstantIntValue(extent).value_or(0))
        return std::nullopt;
      place.component.push_back(component);
    }
    place.rowEnd = guessRowEnd(access.getIndices()[point.size() - 1].getDefiningOp());
    return place;
  }

  Scatter::RowEnd guessRowEnd(Operation *index) {
    std::optional<Shifts::Border> border = axes.back().asBorder(index);
    if (!border || border->shift == 0)
      return Scatter::RowEnd::Unknown;
    if (!isa<arith::SelectOp>(index))
      return Scatter::RowEnd::Clamped;
    AffineForms forms;
    Polynomial otherwise = forms.formOf(index->getOperand(border->operand == 1 ? 2 : 1));
    Polynomial end = border->shift < 0 ? forms.formOf(grid.getLower().back()) : forms.formOf(grid.getUpper().back());
    bool staysNear = asShift(otherwise - end) || asShift(otherwise - forms.formOf(point.back()));
    return staysNear ? Scatter::RowEnd::Clamped : Scatter::RowEnd::Wrapped;
  }

  GridOp grid;
  ValueRange point;
  SmallVector<Shifts, 0> axes;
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

SmallVector<LoadOp> findOwnLoads(GridOp grid) {
  ScatterFinder finder(grid);
  SmallVector<LoadOp> loads;
  grid.walk([&](LoadOp load) {
    if (finder.isOwn(load))
      loads.push_back(load);
  });
  return loads;
}

} // namespace kernelc::array
