#include "ProgramThreads.h"

#include "Replicas.h"
#include "RowWrites.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include <numeric>

using namespace mlir;

namespace kernelc::tile {

using machine::warpSize;

/// Up to this many elements a thread, a tile gets no more threads.
constexpr int64_t elementsPerThread = 16;
constexpr int64_t wordBytes = 4;
constexpr int64_t maxNarrowTiles = 2;
constexpr int64_t usualBlock = 256;
/// Fewer warps each take a larger part of a product, and read their operands less often.
constexpr int64_t usualProductBlock = 128;
constexpr int64_t maxElementsPerThread = 128;
constexpr int64_t maxThreads = 1024;
/// With no more, several blocks fit on a multiprocessor.
constexpr int64_t usualSharedBytes = 48 * 1024;
constexpr int64_t sharedBytesPerLane = 32;

static int64_t paddedSize(ArrayRef<int64_t> shape) {
  return int64_t(llvm::product_of(llvm::map_range(shape, llvm::PowerOf2Ceil)));
}

static ArrayRef<int64_t> largestStepOf(array::KernelOp kernel) {
  ArrayRef<int64_t> largest;
  kernel.walk([&](EachOp each) { largest = std::ranges::max(largest, each.getShape(), {}, paddedSize); });
  return largest;
}

/// Twice as many narrow elements keep as many bytes on their way from memory, if the registers hold them.
static int64_t chooseElementsPerThread(array::KernelOp kernel, int64_t largest) {
  bool areNarrow = kernel.getFast() && !contains<ProductOp, DerivativeProductOp>(kernel);
  kernel.walk([&](array::AccessOpInterface access) {
    if (access->getParentOfType<EachOp>() && !array::rootOf(access.getView()).getDefiningOp<array::LocalOp>())
      areNarrow &= access.getView().getType().getElementSize() < wordBytes;
  });
  int64_t words = 0;
  kernel.walk([&](array::LocalOp tile) {
    words += paddedSize(tile.getShape()) * llvm::divideCeilSigned(tile.getType().getElementSize(), wordBytes);
  });
  return areNarrow && words / largest <= maxNarrowTiles ? 2 * elementsPerThread : elementsPerThread;
}

int64_t chooseThreads(array::KernelOp kernel) {
  if (auto warps = kernel->getAttrOfType<IntegerAttr>(warpsMark))
    return warps.getInt() * warpSize;
  int64_t largest = paddedSize(largestStepOf(kernel));
  int64_t limit =
      contains<ProductOp>(kernel) && !contains<DerivativeProductOp>(kernel) ? usualProductBlock : usualBlock;
  // A block this large has a multiprocessor to itself, whose memory fewer warps would not keep busy.
  if (!contains<ProductOp>(kernel) && largest >= usualBlock * maxElementsPerThread)
    limit *= 2;
  int64_t usual = std::clamp(largest / chooseElementsPerThread(kernel, largest), warpSize, limit);
  return std::clamp(largest / maxElementsPerThread, usual, maxThreads);
}

Value buildThreadInProgram(TileBuilder &builder, int64_t threads) {
  Value inLaunch = machine::ThreadIndexOp::create(builder, builder.getI32Type(), 0);
  if (llvm::isPowerOf2_64(threads))
    return builder.both(inLaunch, builder.index(threads - 1));
  Value warp = machine::WarpInProgramOp::create(builder, builder.getI32Type());
  return builder.add(builder.multiply(warp, warpSize), builder.both(inLaunch, builder.index(warpSize - 1)));
}

int64_t chooseLanes(array::KernelOp kernel, const Placement &placement) {
  ArrayRef<int64_t> shape = largestStepOf(kernel);
  bool canShare = kernel.getFast() && !kernel->hasAttr(warpsMark) && !kernel.getGrid().getLower().empty() &&
                  !shape.empty() && !contains<ProductOp, array::NativeCallOp, array::WholeViewOpInterface>(kernel);
  // A loop for each element is work enough for a thread.
  kernel.walk([&](EachOp each) { canShare &= !containsLoop(each); });
  // The budget for a gradient's checkpoints counts on a warp to hold them.
  for (auto [local, place] : placement.places)
    canShare &= !place.isInRegisters() || llvm::product_of(local.getShape()) <= paddedSize(shape);
  if (!canShare)
    return warpSize;

  // Up to two wide accesses each. Unless the warp writes its rows together, a program's lanes should cover a sector.
  int64_t size = paddedSize(shape), wide = chooseNeighbours(kernel, placement), piece = std::gcd(wide, shape.back());
  int64_t forAccesses = findOddRowWrites(kernel).empty()
                            ? std::max(size / (2 * wide), std::min(2 * wide / piece, size / wide))
                            : int64_t(llvm::bit_floor<uint64_t>(llvm::product_of(shape) / (wide + 1)));
  int64_t forMemory = int64_t(llvm::PowerOf2Ceil(placement.sharedBytes / sharedBytesPerLane));
  return std::clamp<int64_t>(std::max(forAccesses, forMemory), 1, warpSize);
}

int64_t chooseNeighbours(array::KernelOp kernel, const Placement &placement) {
  int64_t narrowest = machine::wideBytes;
  kernel.walk([&](array::AccessOpInterface access) {
    if (access->getParentOfType<EachOp>() && !placement.of(access.getView()) && !isReplica(access.getView()))
      narrowest = std::min(narrowest, access.getView().getType().getElementSize());
  });
  return machine::wideBytes / narrowest;
}

/// Whether all programs meet the same barriers and shuffles. One that has no point left ends, and is not waited for.
static bool runsInLockstep(array::GridOp grid) {
  auto visit = [&](Operation *op) {
    auto barrier = dyn_cast<machine::BarrierOp>(op);
    bool waitsForProgram = barrier ? barrier.getThreads() < warpSize : isa<machine::ShuffleOp>(op);
    return WalkResult(success(!waitsForProgram || isReachedByArithmetic(op, grid)));
  };
  return !grid.walk(visit).wasInterrupted();
}

int64_t sharedBytesOfProgram(int64_t threads, const Placement &placement) {
  // Neighbouring programs tend to be at the same place in their tiles, which an odd distance puts in other banks.
  return placement.sharedBytes | (threads < warpSize && placement.sharedBytes > 0 ? machine::wideBytes : 0);
}

void describeBlock(array::KernelOp kernel, int64_t threads, int64_t sharedBytes) {
  Builder builder(kernel);
  if (threads < warpSize && runsInLockstep(kernel.getGrid()))
    kernel->setAttr(machine::lockstepMark, builder.getUnitAttr());
  // Programs within one warp need no barrier across the block, so several can share one.
  uint64_t fitting = std::max<int64_t>(usualSharedBytes / std::max<int64_t>(sharedBytes, 1), 1);
  int64_t programs = threads <= warpSize ? std::min(int64_t(llvm::bit_floor(fitting)), usualBlock / threads) : 1;
  kernel.setBlock(programs * threads);
  kernel->setAttr(machine::threadsPerPointMark, builder.getI32IntegerAttr(int32_t(threads)));
  kernel->setAttr(machine::sharedBytesMark, builder.getI64IntegerAttr(sharedBytes));
}

} // namespace kernelc::tile
