// Short of registers, `ptxas` starts to add before a stencil's last load, and the thread waits for memory several
// times. So one load of each cache line goes first, and a fence keeps the arithmetic behind them. A thread that reads
// several vectors or matrices gets a fence for the same reason.

#include "Runs.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_LOADFIRST
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

constexpr int64_t registersOfMultiprocessor = 65536;
/// For a thread's place in the grid, its masks and an address or two.
constexpr int64_t registersBesideLoads = 18;
constexpr int64_t fewestLoads = 3;
/// `ptxas` starts fewer together by itself.
constexpr int64_t fewestPieces = 9, fewestPiecesWithBranch = 4;
/// More would leave too few threads on a multiprocessor.
constexpr int64_t mostRegistersForPieces = 64;

/// Those that nothing with an effect stands before.
SmallVector<AccessOpInterface> findFirstLoads(Block &block) {
  SmallVector<AccessOpInterface> loads;
  for (Operation &op : block) {
    if (isa<LoadOp, WideLoadOp>(op))
      loads.push_back(cast<AccessOpInterface>(op));
    else if (op.getNumRegions() != 0 || !(isPure(&op) || isa<PrefetchOp>(op)))
      break;
  }
  return loads;
}

/// Leaves out the loads that mostly find their line fetched by one of the others.
SmallVector<AccessOpInterface> withoutNeighbours(ArrayRef<AccessOpInterface> loads) {
  Runs runs;
  SmallVector<AccessOpInterface> kept;
  for (AccessOpInterface load : loads) {
    auto isNeighbour = [&](AccessOpInterface other) {
      Runs::Place a = runs.placeOf(load), b = runs.placeOf(other);
      return a.run == b.run && std::abs(a.position - b.position) * array::byteSize(load.getScalarType()) < sectorBytes;
    };
    if (isa<WideLoadOp>(load) || llvm::none_of(kept, isNeighbour))
      kept.push_back(load);
  }
  return kept;
}

int64_t countRegisters(ArrayRef<AccessOpInterface> loads) {
  int64_t registers = 0;
  for (AccessOpInterface load : loads)
    registers += llvm::divideCeil(load->getNumResults() * array::byteSize(load.getScalarType()), 4);
  return registers;
}

void loadFirst(Block &block, int64_t registers) {
  SmallVector<AccessOpInterface> loads = findFirstLoads(block);
  if (countRegisters(loads) > registers)
    loads = withoutNeighbours(loads);
  while (countRegisters(loads) > registers)
    loads.pop_back();
  if (std::ssize(loads) < fewestLoads)
    return;
  IndexBuilder builder(loads.front());
  builder.setInsertionPointToStart(&block);
  auto fence = SchedulingFenceOp::create(builder);
  for (AccessOpInterface load : loads)
    if (llvm::all_of(load->getOperands(), [&](Value operand) { return computeBefore(operand, fence); }))
      load->moveBefore(fence);
  for (PrefetchOp prefetch : llvm::to_vector(block.getOps<PrefetchOp>()))
    if (llvm::all_of(prefetch->getOperands(), [&](Value operand) { return computeBefore(operand, fence); }))
      prefetch->moveBefore(fence);
}

/// A narrower piece is a filter's margin, which the next thread has brought to the cache.
bool haveAdjoiningPieces(ArrayRef<AccessOpInterface> loads) {
  Runs runs;
  DenseSet<std::pair<unsigned, int64_t>> ends;
  return llvm::any_of(loads, [&](AccessOpInterface load) {
    if (load->getNumResults() * array::byteSize(load.getScalarType()) < wideBytes)
      return false;
    Runs::Place place = runs.placeOf(load);
    ends.insert({place.run, place.position + load->getNumResults()});
    return ends.contains({place.run, place.position});
  });
}

bool onlyReads(Operation &op) {
  auto visit = [](Operation *part) {
    return WalkResult(success(isa<LoadOp, WideLoadOp, PrefetchOp, scf::IfOp>(part) || isPure(part)));
  };
  return !op.walk(visit).wasInterrupted();
}

/// Nothing is moved, since the loads of a derivative stand in branches that test for their buffers.
void fencePieces(Block *block) {
  auto firstEffect = llvm::find_if_not(*block, onlyReads);
  auto loop = firstEffect == block->end() ? nullptr : firstEffect->getParentOfType<scf::ForOp>();
  if (!loop || !loop->hasAttr(rowLoopMark))
    return;
  SmallVector<AccessOpInterface> loads;
  for (Operation &op : llvm::make_range(block->begin(), firstEffect))
    op.walk([&](WideLoadOp load) {
      // What a whole row reads is in the cache.
      if (!areComputableOutside({load.getBase(), load.getOffset()}, loop))
        loads.push_back(load);
    });
  bool hasBranch = llvm::any_of(loads, [&](AccessOpInterface load) { return load->getBlock() != block; });
  if (std::ssize(loads) < (hasBranch ? fewestPiecesWithBranch : fewestPieces) ||
      countRegisters(loads) > mostRegistersForPieces || !haveAdjoiningPieces(loads))
    return;
  IndexBuilder builder(loads.back());
  builder.setInsertionPointAfter(block->findAncestorOpInBlock(*loads.back()));
  SchedulingFenceOp::create(builder);
}

struct LoadFirst : impl::LoadFirstBase<LoadFirst> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    // The others have their registers counted.
    if (!function.getThreadsPerPoint() && !function.getResidentThreads())
      function.walk(fencePieces);
    if (!function->hasAttr(lightStencilMark))
      return;
    int64_t registers = llvm::alignDown(registersOfMultiprocessor / *function.getResidentThreads(), 8);
    function.walk([&](Block *block) { loadFirst(*block, registers - registersBesideLoads); });
  }
};

} // namespace
} // namespace kernelc::machine
