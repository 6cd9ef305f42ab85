// A GPU thread takes several neighbouring points of a row, so to it `x + 1` is mostly the index of another grid point.
// The marks tell `jam-points` where that spares a clamp or a mask.

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_MARKSHIFTS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

/// Beyond it no thread has the other point.
constexpr int64_t maxShift = 16;

class Marker {
public:
  explicit Marker(GridOp grid) : x(grid.getBody()->getArguments().back()), alongRow(x) {
    lower = forms.formOf(grid.getLower().back());
    upper = forms.formOf(grid.getUpper().back());
  }

  void visit(Operation *op) {
    std::optional<int64_t> shift;
    if (auto load = dyn_cast<LoadOp>(op))
      shift = shiftOfLoad(load);
    else if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
      shift = shiftOfClamp(op);
    if (shift)
      op->setAttr(machine::shiftMark, Builder(op).getI64IntegerAttr(*shift));
  }

private:
  static std::optional<int64_t> asSmall(const Polynomial &form) {
    std::optional<Integer> constant = form.asConstant();
    return constant && abs(*constant) <= maxShift ? std::optional(int64_t(*constant)) : std::nullopt;
  }

  std::optional<int64_t> shiftOf(Value index) {
    if (Operation *op = index.getDefiningOp(); op && isa<arith::MinSIOp, arith::MaxSIOp>(op))
      if (auto mark = op->getAttrOfType<IntegerAttr>(machine::shiftMark))
        return mark.getInt();
    return asSmall(forms.formOf(index) - forms.formOf(x));
  }

  bool startsAtOrAfter(const Polynomial &start) const {
    return asSmall(lower).value_or(-1) >= 0 && asSmall(start) && *lower.asConstant() >= *start.asConstant();
  }
  /// Forms are exact only modulo the width, but nothing wraps a little below an extent.
  bool liesWithin(Value extent) {
    return startsAtOrAfter(0) && asSmall(forms.formOf(extent) - upper).value_or(-1) >= 0;
  }

  /// It puts the index first.
  std::optional<int64_t> shiftOfClamp(Operation *clamp) {
    if (shiftOf(clamp->getOperand(1)))
      clamp->setOperands({clamp->getOperand(1), clamp->getOperand(0)});
    std::optional<int64_t> shift = shiftOf(clamp->getOperand(0));
    Polynomial limit = forms.formOf(clamp->getOperand(1));
    // A limit above the last index may have wrapped.
    bool isIdle = isa<arith::MinSIOp>(clamp) ? startsAtOrAfter(0) && limit + 1 == upper : startsAtOrAfter(limit);
    return isIdle ? shift : std::nullopt;
  }

  std::optional<int64_t> shiftOfLoad(LoadOp load) {
    Value view = load.getView();
    if (auto field = view.getDefiningOp<FieldOp>())
      view = field.getSource();
    auto shaped = view.getDefiningOp<ShapedOp>();
    auto moves = [&](Value index) { return !alongRow.isUniform(index); };
    OperandRange indices = load.getIndices();
    size_t axis = llvm::find_if(indices, moves) - indices.begin();
    if (!shaped || llvm::count_if(indices, moves) != 1 || axis >= shaped.getExtents().size() ||
        !liesWithin(shaped.getExtents()[axis]))
      return std::nullopt;
    return shiftOf(indices[axis]);
  }

  BlockArgument x;
  Uniformity alongRow;
  AffineForms forms;
  Polynomial lower;
  Polynomial upper;
};

struct MarkShifts : impl::MarkShiftsBase<MarkShifts> {
  void runOnOperation() override {
    GridOp grid = getOperation().getGrid();
    if (!getOperation().getFast() || grid.getLower().empty())
      return;
    Marker marker(grid);
    grid.walk([&](Operation *op) { marker.visit(op); });
  }
};

} // namespace
} // namespace kernelc::array
