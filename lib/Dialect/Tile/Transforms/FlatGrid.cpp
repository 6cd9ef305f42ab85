#include "FlatGrid.h"

#include "TileBuilder.h"
#include "kernelc/Analysis/Locations.h"

using namespace mlir;

namespace kernelc::tile {

void numberPoints(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  Values lower(grid.getLower()), counts;
  TileBuilder builder(grid);
  Value total = builder.index(1);
  for (auto [first, limit] : llvm::zip(lower, grid.getUpper())) {
    counts.push_back(builder.cast(builder.subtract(limit, first), builder.getI32Type()));
    total = builder.multiply(total, counts.back());
  }
  grid->setOperands({builder.index(0), total});

  Block *body = grid.getBody();
  Value rest = builder.named(body->addArgument(builder.getI32Type(), grid.getLoc()), "point");
  builder.setInsertionPointToStart(body);
  for (size_t axis = lower.size(); axis-- > 0;) {
    Value distance = rest;
    if (axis > 0) {
      rest = builder.createOrFold<array::DivOp>(distance, counts[axis], /*isUnsigned=*/true);
      distance = builder.subtract(distance, builder.multiply(rest, counts[axis]));
    }
    BlockArgument old = body->getArgument(axis);
    Value index = builder.add(builder.cast(distance, old.getType()), lower[axis]);
    old.replaceAllUsesWith(builder.named(index, userName(old.getLoc())));
  }
  body->eraseArguments(0, lower.size());
  kernel->setAttr(machine::flatMark, builder.getUnitAttr());
}

void flattenGrid(array::KernelOp kernel) {
  if (kernel.getGrid().getLower().size() > 1)
    numberPoints(kernel);
}

} // namespace kernelc::tile
