#include "WiderPieces.h"

#include "Operands.h"
#include "Updates.h"
#include "kernelc/Analysis/Size.h"

using namespace mlir;

namespace kernelc::tile {

constexpr int64_t pieceLength = 4, elementBytes = 4;

/// On a local array: its registers are already in the wider layout.
constexpr llvm::StringLiteral widerMark = "tile.wider";

/// Whether the step is over words in its own registers, and may read shared memory beside them.
static bool canWiden(EachOp each, const Placement &placement) {
  ArrayRef<int64_t> shape = each.getShape();
  // All lanes take part in a trade, so padding may only be in whole registers.
  if (!placement.warpgroups.of(shape) || shape.back() < tensorCoreSide || !fillsPanels(shape) ||
      contains<array::CheckOp>(each) || !isUnrolled(each, *placement.warpgroups.of(shape)))
    return false;
  auto visit = [&](array::AccessOpInterface access) {
    bool isLoad = isa<array::LoadOp>(access);
    array::LocalOp tile = programLocalOf(access.getView());
    if (tile && !placement.isToRegisters(access))
      return WalkResult(success(isLoad));
    bool fits = tile ? tile.getShape() == shape && (isLoad || WiderPieces::isWider(tile))
                     : !array::rootOf(access.getView()).getDefiningOp<array::LocalOp>();
    return WalkResult(success(fits && access.getView().getType().getElementSize() == elementBytes));
  };
  return !each.walk(visit).wasInterrupted();
}

static bool hasAccess(EachOp each, function_ref<bool(array::AccessOpInterface)> test) {
  return each.walk([&](array::AccessOpInterface access) { return WalkResult(success(!test(access))); })
      .wasInterrupted();
}

void WiderPieces::markTiles(array::KernelOp kernel, const Placement &placement) {
  SetVector<array::LocalOp> tiles;
  kernel.walk([&](array::AccessOpInterface access) {
    auto each = access->getParentOfType<EachOp>();
    array::LocalOp tile = programLocalOf(access.getView());
    if (tile && each && !isa<array::LoadOp>(access) && takesTurns(each))
      tiles.insert(tile);
  });
  for (array::LocalOp tile : tiles)
    tile->setAttr(widerMark, UnitAttr::get(kernel.getContext()));
  auto canBeWider = [&](array::LocalOp tile) {
    return placement.of(tile)->sharedBytes == 0 && llvm::all_of(tile->getUsers(), [&](Operation *user) {
             auto each = user->getParentOfType<EachOp>();
             return each && canWiden(each, placement);
           });
  };
  if (!llvm::all_of(tiles, canBeWider))
    for (array::LocalOp tile : tiles)
      tile->removeAttr(widerMark);
}

bool WiderPieces::suit(EachOp each, const Program &program) {
  auto isToRegisters = [&](array::AccessOpInterface access) { return program.placement.isToRegisters(access); };
  auto writesArray = [](array::AccessOpInterface access) {
    return !isa<array::LoadOp>(access) && !programLocalOf(access.getView());
  };
  return hasAccess(each, [](array::AccessOpInterface access) { return isWider(access.getView()); }) ||
         (canWiden(each, program.placement) && hasAccess(each, isToRegisters) && hasAccess(each, writesArray) &&
          !hasAccess(each, [&](array::AccessOpInterface access) {
            return isa<array::LoadOp>(access) && !isToRegisters(access);
          }));
}

bool WiderPieces::isWider(Value view) {
  array::LocalOp tile = programLocalOf(view);
  return tile && tile->hasAttr(widerMark);
}

WiderPieces::WiderPieces(TileBuilder &builder, const Program &program, LinearLayout sums)
    : builder(builder), layout(std::move(sums)),
      isEven(builder.isZero(builder.both(program.thread, builder.index(1)))) {
  std::swap(layout.threadBits[0], layout.registerBits[2]);
  std::swap(layout.registerBits[1], layout.registerBits[2]);
}

Value WiderPieces::standIn(Value registers) {
  Value &wider = standIns[registers];
  if (!wider)
    wider = builder.named(builder.local(elementOf(registers), layout.registerCount()), "wider");
  return wider;
}

/// An even lane gives its second pair of a row for the odd one's first.
void WiderPieces::trade(int64_t first) {
  // Bit 2 of a register's number was bit 1 in the sums.
  int64_t source = (first & ~pieceLength) | (first & pieceLength) / 2;
  for (auto [registers, wider] : standIns) {
    for (int64_t inPair : {0, 1}) {
      Value left = array::LoadOp::create(builder, registers, builder.index(source + inPair));
      Value right = array::LoadOp::create(builder, registers, builder.index(source + pieceLength + inPair));
      Value other = machine::ShuffleOp::create(builder, builder.select(isEven, right, left), 1);
      array::StoreOp::create(builder, builder.select(isEven, left, other), wider, builder.index(first + inPair));
      array::StoreOp::create(builder, builder.select(isEven, other, right), wider, builder.index(first + 2 + inPair));
    }
  }
}

} // namespace kernelc::tile
