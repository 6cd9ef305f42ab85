#include "Barriers.h"
#include "EachDistributor.h"
#include "EarlyChecks.h"
#include "FlatGrid.h"
#include "Operands.h"
#include "ProgramThreads.h"
#include "RegisterOffsets.h"
#include "Replicas.h"
#include "RowWrites.h"
#include "WiderPieces.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_DISTRIBUTETILES
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

Value allocateRegisters(array::LocalOp local, const Place &place, const Program &program) {
  SmallVector<int64_t> shape(local.getShape().drop_back(place.spreadShape.size()));
  shape.push_back(program.layoutOf(place.spreadShape).registerCount());
  Value registers = TileBuilder(local).local(local.getType().getElementType(), shape);
  registers.setLoc(local.getLoc());
  return registers;
}

void distribute(ProductOp product, const Program &program) {
  Value tile = product.getSums(), registers = program.registers.at(tile);
  ArrayRef<int64_t> shape = matrixShapeOf(tile);
  TileBuilder builder(product);
  builder.setInsertionPointAfter(product);
  // Storing each sum to itself brings the copy in shared memory up to date.
  if (program.placement.of(tile)->sharedBytes > 0)
    builder.forEach(shape, [&](ValueRange indices) {
      array::StoreOp::create(builder, array::LoadOp::create(builder, tile, indices), tile, indices);
    });
  if (!program.placement.warpgroups.of(shape))
    return lowerToTensorCores(product, program.layoutOf(shape), program.thread, registers);
  Value lhs = program.placement.of(product.getLhs())->isOperand ? nullptr : program.registers.at(product.getLhs());
  lowerToWarpgroups(product, program.layoutOf(shape), registers, lhs);
}

/// The last index becomes the whole offset.
void swizzle(array::AccessOpInterface access) {
  TileBuilder builder(access);
  Values indices(access.getIndices());
  Value row = std::exchange(indices[indices.size() - 2], builder.index(0));
  indices.back() = Operand(access.getView(), /*isTransposed=*/false).buildOffset(builder, row, indices.back());
  access.getIndicesMutable().assign(indices);
}

struct DistributeTiles : impl::DistributeTilesBase<DistributeTiles> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!kernel->hasAttr(programMark))
      return;
    if (kernel.getFast())
      kernel.walk(splitOffChecks);
    int64_t threads = chooseThreads(kernel);
    if (threads == machine::warpSize)
      replicateCells(kernel);
    Placement placement(kernel);
    // A Hopper variant fits if the fast one does.
    if (placement.sharedBytes > maxSharedBytes && !kernel->hasAttr(machine::hopperMark)) {
      emitError(kernel.getLoc()) << "the tiles that kernel '" << kernel.getUserName() << "' rearranges take "
                                 << placement.sharedBytes << " bytes of shared memory at once, but a GPU has "
                                 << maxSharedBytes;
      return signalPassFailure();
    }

    if (threads == machine::warpSize)
      threads = chooseLanes(kernel, placement);
    int64_t neighbours = chooseNeighbours(kernel, placement);
    if (threads < machine::warpSize) {
      flattenGrid(kernel);
      for (array::AccessOpInterface write : findOddRowWrites(kernel))
        stageRow(write, threads, neighbours);
      placement = Placement(kernel);
    }
    int64_t sharedBytes = sharedBytesOfProgram(threads, placement);

    TileBuilder builder(kernel.getGrid());
    builder.setInsertionPointToStart(kernel.getGrid().getBody());
    Program program{threads, neighbours, builder.named(buildThreadInProgram(builder, threads), "thread"), placement};
    kernel.walk([&](ProductOp product) { program.productShapes.insert(matrixShapeOf(product.getSums())); });
    insertBarriers(kernel, placement, threads);
    for (auto &[local, place] : placement.places)
      if (place.isInRegisters())
        program.registers[local] = allocateRegisters(local, place, program);
    WiderPieces::markTiles(kernel, placement);
    kernel.walk([&](ProductOp product) { distribute(product, program); });
    kernel.walk([&](EachOp each) {
      if (each->hasAttr(rowCopyMark))
        distributeRowCopy(each, program, sharedBytes);
      else if (each->hasAttr(checksOnlyMark))
        distributeChecks(each, program);
      else
        distribute(each, program);
    });
    kernel.walk([&](array::AccessOpInterface access) {
      if (const Place *place = placement.of(access.getView()); place && place->isSwizzled)
        swizzle(access);
    });

    for (auto &[local, place] : placement.places) {
      if (place.sharedBytes == 0) {
        local.erase();
        continue;
      }
      local.setShape(shapeInSharedMemory(local));
      local->setAttr(machine::sharedOffsetMark, builder.getI64IntegerAttr(place.sharedOffset));
    }
    separateRegisterOffsets(kernel);
    describeBlock(kernel, threads, sharedBytes);
  }
};

} // namespace

} // namespace kernelc::tile
