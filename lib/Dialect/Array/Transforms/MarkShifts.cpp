// A GPU thread takes several neighbouring points of a row, so to it `x + 1` is mostly the index of another grid point.
// The marks tell `jam-points` where that spares a clamp, a wrap or a mask.

#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_MARKSHIFTS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

struct MarkShifts : impl::MarkShiftsBase<MarkShifts> {
  void runOnOperation() override {
    GridOp grid = getOperation().getGrid();
    if (!getOperation().getFast() || grid.getLower().empty())
      return;
    Uniformity alongRow(grid.getBody()->getArguments().back());
    Shifts shifts(grid, grid.getLower().size() - 1);
    Builder builder(grid);
    grid.walk([&](Operation *op) {
      if (std::optional<Shifts::Border> border = shifts.asBorder(op)) {
        markShift(op, *border);
      } else if (auto load = dyn_cast<LoadOp>(op)) {
        if (std::optional<Shifts::Access> access = shifts.asShifted(load, alongRow))
          op->setAttr(machine::shiftMark, builder.getI64IntegerAttr(access->shift));
      }
    });
    for (unsigned axis : llvm::seq<unsigned>(grid.getLower().size() - 1)) {
      Shifts ofRows(grid, axis);
      grid.walk([&](Operation *op) {
        if (std::optional<Shifts::Border> border = ofRows.asBorder(op))
          op->setAttr(machine::rowShiftMark, builder.getDenseI64ArrayAttr({axis, border->shift, border->operand}));
      });
    }
  }
};

} // namespace
} // namespace kernelc::array
