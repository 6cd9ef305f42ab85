#include "StageStreams.h"

#include "Chunks.h"
#include "RowAccesses.h"
#include "Runs.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

/// Each thread of a warp fetches what one trip reads.
constexpr int64_t tripsPerChunk = 32;
/// Of all staged loads in a function. Each takes 4 KB of a block's shared memory, and a ring's buffer as much as two.
constexpr size_t maxStagedLoads = 8;

/// The loads of one trip, in the order of memory. They end where those of the next trip start.
using Stream = SmallVector<WideLoadOp>;

SmallVector<Stream> findStreams(scf::ForOp loop, int64_t step) {
  Operation *grid = enclosingLoop(loop, gridLoopMark);
  if (!grid || !areComputableOutside({loop.getLowerBound(), loop.getUpperBound()}, grid))
    return {};

  Runs runs;
  llvm::MapVector<unsigned, std::map<int64_t, WideLoadOp>> groups;
  for (WideLoadOp load : loop.getOps<WideLoadOp>()) {
    bool isFull = load.getNumResults() * array::byteSize(load.getScalarType()) == wideBytes;
    if (isFull && load.getInvariant() && areComputableOutside(load.getOffset(), grid, loop.getInductionVar())) {
      auto [run, position] = runs.placeOf(load);
      groups[run][position] = load;
    }
  }

  Uniformity alongLoop(cast<BlockArgument>(loop.getInductionVar()));
  SmallVector<Stream> streams;
  for (auto &[run, group] : groups) {
    Stream stream(llvm::make_second_range(group));
    int64_t width = stream.front().getNumResults(), length = width * std::ssize(stream);
    if (group.rbegin()->first + width - group.begin()->first == length &&
        alongLoop.strideOf(stream.front().getOffset()).value_or(0) * step == length)
      streams.push_back(stream);
  }
  return streams;
}

/// A warp that starts on the chunks together stays together, since nothing leaves such a loop early.
void loopOverWholeChunks(scf::ForOp loop, int64_t length) {
  IndexBuilder builder(loop);
  Value lower = loop.getLowerBound();
  Value whole = builder.roundDown(builder.subtract(loop.getUpperBound(), lower), length);
  Value canStage = CanStageOp::create(builder, builder.getI1Type());
  Value end = builder.named(arith::SelectOp::create(builder, canStage, builder.add(lower, whole), lower), "staged_end");
  loop.setLowerBound(loopOverChunks(loop, lower, end, length));
  loop->getParentOp()->setAttr(unrollMark, builder.getI32IntegerAttr(1));
  builder.setInsertionPoint(loop);
  loop.setUpperBound(builder.add(loop.getLowerBound(), length));
}

void stage(scf::ForOp loop, const Stream &stream, size_t number) {
  IndexBuilder builder(loop);
  WideLoadOp first = stream.front();
  Value copy =
      StageOp::create(builder, PointerType::get(first.getScalarType()), first.getBase(),
                      computeAt(builder, first.getOffset(), loop, loop.getLowerBound()), stream.size(), number);
  builder.named(copy, "staged");
  for (WideLoadOp load : stream) {
    load.getBaseMutable().assign(copy);
    load.setInvariant(false);
  }
}

} // namespace

void stageStreams(Region &aligned) {
  SmallVector<scf::ForOp> loops;
  aligned.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  size_t stagedLoads = 0;
  aligned.walk([&](RingShareOp share) { stagedLoads = std::max<size_t>(stagedLoads, 2 * (share.getBuffer() + 1)); });
  for (scf::ForOp loop : loops) {
    int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
    if (!loop->hasAttr(unrolledStreamMark) || getConstantIntValue(loop.getLowerBound()).value_or(-1) < 0)
      continue;
    bool isChunked = false;
    for (const Stream &stream : findStreams(loop, step)) {
      if (stagedLoads + stream.size() > maxStagedLoads)
        continue;
      if (!std::exchange(isChunked, true))
        loopOverWholeChunks(loop, step * tripsPerChunk);
      stage(loop, stream, stagedLoads);
      stagedLoads += stream.size();
    }
  }
}

} // namespace kernelc::machine
