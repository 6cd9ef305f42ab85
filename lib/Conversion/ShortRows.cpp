#include "ShortRows.h"

#include "GridLoops.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc {
namespace {

constexpr int64_t maxCopiedSize = 300;

/// Up to these lengths, masks cost less than cuts. They are dearer without AVX-512, and before AVX2 there are none.
int64_t maxRowLength(unsigned registerBits) { return registerBits == 512 ? 191 : registerBits == 256 ? 64 : 0; }

/// Without cuts, a remainder would make a gather, and adds would wait for each other.
bool suitsMasks(array::GridOp grid) {
  if (sizeOf(grid) > maxCopiedSize || containsLoop(grid) ||
      contains<machine::AddOp, machine::AtomicOp, machine::CallOp, machine::LocalOp>(grid))
    return false;
  Uniformity alongRow(grid.getBody()->getArguments().back());
  bool gathers = false;
  grid.walk([&](machine::AccessOpInterface access) {
    gathers |= alongRow.isVarying(access.getOffset()) && !machine::isForRowEnds(access);
  });
  return !gathers;
}

Value buildIsShort(IndexBuilder &builder, array::GridOp grid, int64_t limit) {
  Type wide = builder.getI64Type();
  Value length = countAlong(builder, grid, grid.getLower().size() - 1, wide);
  return builder.named(builder.compare(arith::CmpIPredicate::sle, length, builder.constant(limit, wide)), "is_short");
}

} // namespace

array::GridOp copyForShortRows(array::GridOp grid, unsigned registerBits) {
  int64_t limit = maxRowLength(registerBits);
  auto function = grid->getParentOfType<machine::FuncOp>();
  if (limit == 0 || !function.getFast() || function.getThreadsPerPoint() || function->hasAttr(machine::bandsMark) ||
      function->hasAttr(machine::joinedRowsMark) || grid.getLower().size() < 2 || !suitsMasks(grid))
    return nullptr;
  IndexBuilder builder(grid);
  auto branch = scf::IfOp::create(builder, buildIsShort(builder, grid, limit), /*withElseRegion=*/true);
  grid->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  return cast<array::GridOp>(builder.clone(*grid));
}

} // namespace kernelc
