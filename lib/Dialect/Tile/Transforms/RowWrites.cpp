#include "RowWrites.h"

#include "Updates.h"
#include "kernelc/Analysis/MemoryUse.h"

#include <numeric>

using namespace mlir;

namespace kernelc::tile {
namespace {

/// Few of the sectors of a run this long are written in part.
constexpr int64_t longRunBytes = 128;

int64_t elementSizeOf(array::AccessOpInterface access) { return access.getView().getType().getElementSize(); }

/// Padding parts the rows of a tile, unless they are powers of two.
bool fillsSectors(ArrayRef<int64_t> shape, int64_t elementSize) {
  int64_t run = llvm::isPowerOf2_64(shape.back()) ? llvm::product_of(shape) : shape.back();
  return run * elementSize % machine::sectorBytes == 0;
}

bool isLastInStep(array::AccessOpInterface write, const MemoryUse &memory) {
  return llvm::none_of(memory.of(write.getView()).accesses, [&](array::AccessOpInterface other) {
    Operation *inStep = write->getBlock()->findAncestorOpInBlock(*other);
    return inStep && write->isBeforeInBlock(inStep);
  });
}

bool canStage(array::AccessOpInterface write, array::GridOp grid, const MemoryUse &memory) {
  auto each = dyn_cast<EachOp>(write->getParentOp());
  if (!each || !isa<array::StoreOp, array::AccumulateOp>(write) || !isDefinedOutside(write.getView(), grid))
    return false;
  // A warp that data has parted would fall back on the few lanes of each program.
  if (!isReachedByArithmetic(each, grid, grid.getBody()->getArguments()))
    return false;
  ValueRange own = each.getBody()->getArguments(), indices = write.getIndices();
  return !indices.empty() && indices.back() == own.back() && isLastInStep(write, memory) &&
         llvm::all_of(indices,
                      [&](Value index) { return llvm::is_contained(own, index) || isDefinedOutside(index, each); });
}

/// So many neighbours fill a wide access, or as much of one as the start of each row is aligned to.
int64_t pieceLengthOf(EachOp each, int64_t elementSize) {
  return std::gcd(machine::wideBytes / elementSize, each.getShape().back());
}

class RowCopier {
public:
  RowCopier(EachOp copy, const Program &program, int64_t sharedBytes)
      : copy(copy), program(program), builder(copy),
        write(cast<array::AccessOpInterface>(copy.getBody()->getTerminator()->getPrevNode())),
        pieceLength(pieceLengthOf(copy, elementSizeOf(write))), pieces(llvm::product_of(copy.getShape()) / pieceLength),
        distance(sharedBytes / elementSizeOf(write)) {}

  void run() {
    auto branch = scf::IfOp::create(builder, machine::CanStageOp::create(builder, builder.getI1Type()),
                                    /*withElseRegion=*/true);
    builder.setInsertionPoint(branch.thenYield());
    copyRowsOfWarp();
    builder.setInsertionPoint(branch.elseYield());
    copyOwnRow();
    copy.erase();
  }

private:
  void copyRowsOfWarp() {
    Value lane = machine::LaneInWarpOp::create(builder, builder.getI32Type());
    Value ownRow = builder.quotient(lane, builder.index(program.threads));
    int64_t total = machine::warpSize / program.threads * pieces;
    machine::BarrierOp::create(builder, machine::warpSize);
    for (int64_t first = 0; first < total; first += machine::warpSize) {
      Value number = builder.add(lane, first), row = builder.quotient(number, builder.index(pieces));
      IRMapping ofRow = readIndicesOf(builder.multiply(row, program.threads));
      builder.when(isBelow(lane, total - first, machine::warpSize), [&] {
        copyPiece(builder.remainder(number, builder.index(pieces)), builder.subtract(row, ownRow), ofRow);
      });
    }
    machine::BarrierOp::create(builder, machine::warpSize);
  }

  /// For a warp that has lost a program, or whose programs have parted.
  void copyOwnRow() {
    builder.repeatRolled(llvm::divideCeilSigned(pieces, program.threads), [&](Value trip) {
      Value piece = builder.add(builder.multiply(trip, program.threads), program.thread);
      builder.when(isBelow(piece, pieces, int64_t(llvm::alignTo(pieces, program.threads))),
                   [&] { copyPiece(piece, builder.index(0), IRMapping()); });
    });
  }

  /// Of a value that is known to be below `bound`.
  Value isBelow(Value value, int64_t limit, int64_t bound) {
    return bound <= limit ? builder.constant(1, builder.getI1Type())
                          : builder.compare(arith::CmpIPredicate::slt, value, builder.index(limit));
  }

  IRMapping readIndicesOf(Value lane) {
    IRMapping indices;
    for (Value index : write.getIndices())
      if (isDefinedOutside(index, copy) && !areComputableOutside(index, copy->getParentOfType<array::GridOp>()))
        indices.map(index, machine::ReadLaneOp::create(builder, index, lane));
    return indices;
  }

  void copyPiece(Value piece, Value programsAhead, IRMapping copies) {
    ArrayRef<int64_t> shape = copy.getShape();
    Values first(shape.size());
    for (size_t axis = shape.size(); axis-- > 0;) {
      int64_t step = axis + 1 == shape.size() ? pieceLength : 1;
      Value extent = builder.index(shape[axis] / step);
      first[axis] = builder.multiply(axis == 0 ? piece : builder.remainder(piece, extent), step);
      piece = builder.quotient(piece, extent);
    }
    for (int64_t position = 0; position < pieceLength; ++position) {
      Values element = withIndex(first, shape.size() - 1, builder.add(first.back(), position));
      copies.map(copy.getBody()->getArguments(), element);
      element.back() = builder.add(element.back(), builder.multiply(programsAhead, distance));
      for (auto load : copy.getOps<array::LoadOp>())
        copies.map(load.getResult(), array::LoadOp::create(builder, load.getView(), element));
      builder.clone(*write, copies);
    }
  }

  EachOp copy;
  const Program &program;
  TileBuilder builder;
  array::AccessOpInterface write;
  int64_t pieceLength;
  int64_t pieces;
  /// In elements, from one program's shared memory to the next one's.
  int64_t distance;
};

} // namespace

SmallVector<array::AccessOpInterface> findOddRowWrites(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  MemoryUse memory(kernel);
  SmallVector<array::AccessOpInterface> writes;
  grid.walk([&](array::AccessOpInterface access) {
    auto each = access->getParentOfType<EachOp>();
    if (each && llvm::product_of(each.getShape()) > 1 && !isa<array::LoadOp>(access) &&
        !array::rootOf(access.getView()).getDefiningOp<array::LocalOp>() &&
        !fillsSectors(each.getShape(), elementSizeOf(access)) &&
        !areComputableOutside(access.getIndices(), grid, each.getBody()->getArguments()))
      writes.push_back(access);
  });
  if (!llvm::all_of(writes, [&](auto write) { return canStage(write, grid, memory); }))
    writes.clear();
  return writes;
}

void stageRow(array::AccessOpInterface write, int64_t lanes, int64_t neighbours) {
  auto each = cast<EachOp>(write->getParentOp());
  int64_t atOnce = lanes * std::gcd(neighbours, pieceLengthOf(each, elementSizeOf(write)));
  if (atOnce >= llvm::product_of(each.getShape()) || atOnce * elementSizeOf(write) >= longRunBytes)
    return;

  // In the copy, each load of an add would wait for the store before it.
  if (auto add = dyn_cast<array::AccumulateOp>(*write); add && add.getSharing() == array::Sharing::Owned) {
    Operation *next = add->getNextNode();
    makePlain(*Update::match(add));
    write = cast<array::AccessOpInterface>(next->getPrevNode());
  }
  Value value = write->getOperand(0), staged;
  TileBuilder builder(each);
  if (!isDefinedOutside(value, each->getParentOfType<array::GridOp>())) {
    staged = builder.named(builder.local(value.getType(), each.getShape()), "staged");
    builder.setInsertionPoint(write);
    array::StoreOp::create(builder, value, staged, each.getBody()->getArguments());
  }
  builder.setInsertionPointAfter(each);
  builder.forEach(each.getShape(), [&](ValueRange element) {
    IRMapping copies;
    copies.map(each.getBody()->getArguments(), element);
    Value written = staged ? array::LoadOp::create(builder, staged, element) : value;
    builder.clone(*write, copies)->setOperand(0, written);
  });
  each->getNextNode()->setAttr(rowCopyMark, builder.getUnitAttr());
  write.erase();
}

void distributeRowCopy(EachOp copy, const Program &program, int64_t sharedBytes) {
  RowCopier(copy, program, sharedBytes).run();
}

} // namespace kernelc::tile
