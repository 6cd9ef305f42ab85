#include "Barriers.h"
#include "EachDistributor.h"
#include "Operands.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_DISTRIBUTETILES
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// Up to this many elements a thread, a tile gets no more threads.
constexpr int64_t elementsPerThread = 16;
constexpr int64_t usualBlock = 256;
/// Fewer warps each take a larger part of a product, and read their operands less often.
constexpr int64_t usualProductBlock = 128;
constexpr int64_t maxElementsPerThread = 128;
constexpr int64_t maxThreads = 1024;
/// With no more, several blocks fit on a multiprocessor.
constexpr int64_t usualSharedBytes = 48 * 1024;

/// Enough of the narrowest floats or integers that the program moves to fill a wide access.
int64_t chooseNeighbours(array::KernelOp kernel, const Placement &placement) {
  int64_t narrowest = machine::wideBytes;
  kernel.walk([&](array::AccessOpInterface access) {
    if (access->getParentOfType<EachOp>() && !placement.of(access.getView()))
      narrowest = std::min(narrowest, access.getView().getType().getElementSize());
  });
  return machine::wideBytes / narrowest;
}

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
    Placement placement(kernel);
    // A Hopper variant fits if the fast one does.
    if (placement.sharedBytes > maxSharedBytes && !kernel->hasAttr(machine::hopperMark)) {
      emitError(kernel.getLoc()) << "the tiles that kernel '" << kernel.getUserName() << "' rearranges take "
                                 << placement.sharedBytes << " bytes of shared memory at once, but a GPU has "
                                 << maxSharedBytes;
      return signalPassFailure();
    }

    TileBuilder builder(kernel.getGrid());
    builder.setInsertionPointToStart(kernel.getGrid().getBody());
    int64_t threads = chooseThreads(kernel);
    Value inLaunch = machine::ThreadIndexOp::create(builder, builder.getI32Type(), 0);
    Program program{threads, chooseNeighbours(kernel, placement),
                    builder.named(builder.both(inLaunch, builder.index(threads - 1)), "thread"), placement};
    kernel.walk([&](ProductOp product) { program.productShapes.insert(matrixShapeOf(product.getSums())); });
    insertBarriers(kernel, placement, threads);
    for (auto &[local, place] : placement.places)
      if (place.isInRegisters())
        program.registers[local] = allocateRegisters(local, place, program);
    kernel.walk([&](ProductOp product) { distribute(product, program); });
    kernel.walk([&](EachOp each) { distribute(each, program); });
    kernel.walk([&](array::AccessOpInterface access) {
      if (const Place *place = placement.of(access.getView()); place && place->isSwizzled)
        swizzle(access);
    });

    for (auto &[local, place] : placement.places) {
      if (place.sharedBytes == 0)
        local.erase();
      else
        local->setAttr(machine::sharedOffsetMark, builder.getI64IntegerAttr(place.sharedOffset));
    }
    // Programs of one warp need no barrier across the block, so several can share one.
    int64_t fitting = std::max<int64_t>(usualSharedBytes / std::max<int64_t>(placement.sharedBytes, 1), 1);
    int64_t programs =
        threads == machine::warpSize ? std::min<int64_t>(llvm::bit_floor(uint64_t(fitting)), usualBlock / threads) : 1;
    kernel.setBlock(programs * threads);
    kernel->setAttr(machine::threadsPerPointMark, builder.getI32IntegerAttr(int32_t(threads)));
    kernel->setAttr(machine::sharedBytesMark, builder.getI64IntegerAttr(placement.sharedBytes));
  }
};

} // namespace

int64_t chooseThreads(array::KernelOp kernel) {
  if (auto warps = kernel->getAttrOfType<IntegerAttr>(warpsMark))
    return warps.getInt() * machine::warpSize;
  int64_t largest = 1;
  kernel.walk([&](EachOp each) {
    largest = std::max(largest, int64_t(llvm::product_of(llvm::map_range(each.getShape(), llvm::PowerOf2Ceil))));
  });
  int64_t limit = contains<ProductOp>(kernel) ? usualProductBlock : usualBlock;
  int64_t usual = std::clamp(largest / elementsPerThread, machine::warpSize, limit);
  return std::clamp(largest / maxElementsPerThread, usual, maxThreads);
}

} // namespace kernelc::tile
