#include "EdgeCopies.h"

#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::tile {

/// The step's one branch, if that follows from the indices alone.
static scf::IfOp findEdgeTest(EachOp each, const Placement &placement) {
  auto isSwizzled = [&](array::AccessOpInterface access) {
    const Place *place = placement.of(access.getView());
    return place && place->isSwizzled ? WalkResult::interrupt() : WalkResult::advance();
  };
  auto branches = each.getBody()->getOps<scf::IfOp>();
  if (!llvm::hasSingleElement(branches) || !each.walk(isSwizzled).wasInterrupted())
    return nullptr;
  scf::IfOp test = *branches.begin();
  return areComputableOutside(test.getCondition(), each, each.getBody()->getArguments()) ? test : nullptr;
}

/// Clones the block of a branch, with one of its sides in its place.
static void cloneTaking(TileBuilder &builder, Region &side, IRMapping mapping) {
  Operation *branch = side.getParentOp();
  for (Operation &op : branch->getBlock()->without_terminator()) {
    if (&op != branch) {
      builder.clone(op, mapping);
    } else if (!side.empty()) {
      for (Operation &nested : side.front().without_terminator())
        builder.clone(nested, mapping);
      for (auto [result, yielded] : llvm::zip(branch->getResults(), side.front().getTerminator()->getOperands()))
        mapping.map(result, mapping.lookupOrDefault(yielded));
    }
  }
}

static void repeatRolled(TileBuilder &builder, int64_t count, function_ref<void(Value)> body) {
  builder.repeat(builder.index(count), body)->setAttr(machine::unrollMark, builder.getI32IntegerAttr(1));
}

static void buildPiece(TileBuilder &builder, scf::IfOp test, ValueRange first, int64_t length) {
  Block &body = *test->getBlock();
  auto indicesAt = [&](Value position) {
    return withIndex(first, first.size() - 1, builder.add(first.back(), position));
  };
  SmallVector<IRMapping> elements(length);
  Value all = builder.constant(1, builder.getI1Type()), any = builder.constant(0, builder.getI1Type());
  for (auto [position, element] : llvm::enumerate(elements)) {
    element.map(body.getArguments(), indicesAt(builder.index(int64_t(position))));
    Value holds = cloneSlice(builder, test.getCondition(), body.getParentOp(), element);
    all = builder.both(all, holds);
    any = builder.either(any, holds);
  }

  auto take = [&](Region &side) {
    for (const IRMapping &element : elements)
      cloneTaking(builder, side, element);
    return Values();
  };
  auto testEach = [&] {
    repeatRolled(builder, length, [&](Value position) { cloneBlock(builder, body, indicesAt(position)); });
    return Values();
  };
  builder.branch(
      all, [&] { return take(test.getThenRegion()); },
      [&] { return builder.branch(any, testEach, [&] { return take(test.getElseRegion()); }); });
}

bool distributeEdgeCopy(TileBuilder &builder, EachOp each, const LinearLayout &layout, const Program &program) {
  LinearLayout pieces = layout;
  int64_t length = 1;
  for (LinearLayout::Bit bit : layout.registerBits) {
    if (bit.axis != layout.shape.size() - 1 || bit.weight != length)
      break;
    pieces.registerBits.erase(pieces.registerBits.begin());
    length *= 2;
  }
  scf::IfOp test = findEdgeTest(each, program.placement);
  if (!test || length == 1 || layout.shape.back() % length != 0 || !each->getParentOfType<array::KernelOp>().getFast())
    return false;

  repeatRolled(builder, pieces.registerCount(), [&](Value number) {
    Values first = pieces.coordinates(builder, program.thread, number);
    builder.when(pieces.exists(builder, program.thread, first), [&] { buildPiece(builder, test, first, length); });
  });
  return true;
}

} // namespace kernelc::tile
