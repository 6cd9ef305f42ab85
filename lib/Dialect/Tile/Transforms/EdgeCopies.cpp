#include "EdgeCopies.h"

#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::tile {

/// The one branch of a step of a fast variant, if that follows from the indices alone.
static scf::IfOp findEdgeTest(EachOp each) {
  auto branches = each.getBody()->getOps<scf::IfOp>();
  if (!llvm::hasSingleElement(branches) || !each->getParentOfType<array::KernelOp>().getFast())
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

namespace {

/// Neighbouring elements of a step, each with its answer to the test of the edge.
class Piece {
public:
  Piece(TileBuilder &builder, scf::IfOp test, ArrayRef<Values> indices)
      : builder(builder), elements(indices.size()), all(builder.constant(1, builder.getI1Type())),
        any(builder.constant(0, builder.getI1Type())) {
    for (auto [element, own] : llvm::zip(elements, indices)) {
      element.map(test->getBlock()->getArguments(), own);
      Value holds = cloneSlice(builder, test.getCondition(), test->getParentOp(), element);
      all = builder.both(all, holds);
      any = builder.either(any, holds);
    }
  }

  Values take(Region &side) {
    for (const IRMapping &element : elements)
      cloneTaking(builder, side, element);
    return {};
  }

  TileBuilder &builder;
  SmallVector<IRMapping> elements;
  Value all;
  Value any;
};

} // namespace

static void buildRolledPiece(TileBuilder &builder, scf::IfOp test, ValueRange first, int64_t length) {
  auto indicesAt = [&](Value position) {
    return withIndex(first, first.size() - 1, builder.add(first.back(), position));
  };
  Piece piece(builder, test, llvm::map_to_vector(llvm::seq(length), [&](int64_t position) {
                return indicesAt(builder.index(position));
              }));
  auto testEach = [&] {
    repeatRolled(builder, length, [&](Value position) { cloneBlock(builder, *test->getBlock(), indicesAt(position)); });
    return Values();
  };
  builder.branch(
      piece.all, [&] { return piece.take(test.getThenRegion()); },
      [&] { return builder.branch(piece.any, testEach, [&] { return piece.take(test.getElseRegion()); }); });
}

bool distributeEdgeCopy(TileBuilder &builder, EachOp each, const LinearLayout &layout, const Program &program) {
  auto isSwizzled = [&](array::AccessOpInterface access) {
    const Place *place = program.placement.of(access.getView());
    return place && place->isSwizzled ? WalkResult::interrupt() : WalkResult::advance();
  };
  int64_t length = layout.pieceLength();
  scf::IfOp test = findEdgeTest(each);
  if (!test || length == 1 || !each.walk(isSwizzled).wasInterrupted())
    return false;

  LinearLayout pieces = layout;
  pieces.registerBits.erase(pieces.registerBits.begin(), pieces.registerBits.begin() + llvm::Log2_64(length));
  repeatRolled(builder, pieces.registerCount(), [&](Value number) {
    builder.when(pieces.exists(builder, program.thread, number),
                 [&] { buildRolledPiece(builder, test, pieces.coordinates(builder, program.thread, number), length); });
  });
  return true;
}

bool distributeEdgePiece(TileBuilder &builder, EachOp each, ArrayRef<Values> elements) {
  constexpr size_t fewestElements = 4;
  auto isToArgument = [](array::AccessOpInterface access) {
    bool is =
        isa<array::LoadOp, array::StoreOp>(access) && !array::rootOf(access.getView()).getDefiningOp<array::LocalOp>();
    return is ? WalkResult::interrupt() : WalkResult::advance();
  };
  scf::IfOp test = elements.size() >= fewestElements ? findEdgeTest(each) : nullptr;
  if (!test || !test.getThenRegion().walk(isToArgument).wasInterrupted())
    return false;
  Piece piece(builder, test, elements);
  auto testEach = [&] {
    for (const Values &element : elements)
      cloneBlock(builder, *each.getBody(), element);
    return Values();
  };
  builder.branch(piece.all, [&] { return piece.take(test.getThenRegion()); }, testEach);
  return true;
}

} // namespace kernelc::tile
