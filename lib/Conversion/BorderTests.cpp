#include "BorderTests.h"

#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc {

void markBorderTests(array::GridOp grid) {
  Builder builder(grid);
  size_t rank = grid.getLower().size();
  for (unsigned axis : llvm::seq<unsigned>(rank)) {
    Shifts shifts(grid, axis);
    grid.walk([&](arith::CmpIOp op) {
      std::optional<Shifts::Test> test = shifts.asTest(op);
      if (test && axis + 1 < rank)
        op->setAttr(machine::rowShiftMark, builder.getDenseI64ArrayAttr({axis, test->shift, test->outcome}));
      else if (test)
        markShift(op, *test);
    });
  }
}

} // namespace kernelc
