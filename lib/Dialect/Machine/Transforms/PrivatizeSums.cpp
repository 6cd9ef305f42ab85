#include "Adds.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_PRIVATIZESUMS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

using array::Sharing;

/// The sums of a tile program take at most a quarter of a thread's registers, and of a multiprocessor's.
constexpr int64_t maxSumsPerThread = 64;
constexpr int64_t maxSumsPerProgram = 16384;

/// The loop over all of a thread's points that share an element, which are those of the grid or of a row.
Operation *loopOver(Operation *update, Sharing sharing) {
  return enclosingLoop(update, sharing == Sharing::Grid ? gridLoopMark : rowLoopMark);
}

class Privatizer {
public:
  /// `sharing` is that of the add which takes the total to memory.
  void privatize(AddOp add, Operation *loop, Sharing sharing) {
    moveOutside({add.getBase(), add.getOffset()}, loop);
    Type type = add.getScalarType();
    auto [run, position] = runs.placeOf(add);
    Value &sum = sums[{loop, run, position}];
    if (!sum)
      sum = startSum(add, loop, sharing);
    IndexBuilder builder(add);
    IncreaseOp::create(builder, sum,
                       isHalf(type) ? arith::ExtFOp::create(builder, builder.getF32Type(), add.getValue())
                                    : add.getValue());
    add.erase();
  }

private:
  /// Makes the sum before the loop, and adds it to memory afterwards. Half floats are summed in f32.
  static Value startSum(AddOp add, Operation *loop, Sharing sharing) {
    IndexBuilder builder(add);
    builder.setInsertionPoint(loop);
    Type type = add.getScalarType();
    Value sum = builder.named(SumOp::create(builder, SumType::get(isHalf(type) ? builder.getF32Type() : type)), "sum");
    builder.setInsertionPointAfter(loop);
    Value total = TotalOp::create(builder, sum);
    int64_t threads = loop->getParentOfType<FuncOp>().getThreadsPerPoint().value_or(warpSize);
    if (loop->hasAttr(columnLoopMark) || (sharing == Sharing::Unknown && threads < warpSize))
      total = PoolRowsOp::create(builder, total, add.getOffset());
    if (isHalf(type)) {
      Value zero = arith::ConstantOp::create(builder, builder.getF32FloatAttr(0));
      Value isSomething = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, total, zero);
      builder.setInsertionPoint(scf::IfOp::create(builder, isSomething).thenYield());
      total = arith::TruncFOp::create(builder, type, total);
      sharing = Sharing::Unknown;
    }
    AddOp::create(builder, total, add.getBase(), add.getOffset(), sharing);
    return sum;
  }

  Runs runs;
  DenseMap<std::tuple<Operation *, unsigned, int64_t>, Value> sums;
};

/// A GPU thread of a tile program may add to the same elements at every grid point, as for the gradient of a bias.
/// Each thread has its own elements, so the totals are summed only across the programs of a warp.
void privatizeAcrossPrograms(FuncOp function, int64_t threads) {
  // By grid loop, of which there is a second for arrays that are not aligned, and by array.
  llvm::MapVector<Operation *, llvm::MapVector<Value, SmallVector<AddOp>>> repeated;
  function.walk([&](AddOp add) {
    Operation *loop = enclosingLoop(add, gridLoopMark);
    if (loop && canBeDelayed(add) && areComputableOutside(add.getOffset(), loop))
      repeated[loop][add.getBase()].push_back(add);
  });

  Privatizer privatizer;
  Runs runs;
  for (auto &[loop, arrays] : repeated) {
    int64_t room = std::min(maxSumsPerThread, maxSumsPerProgram / threads);
    for (auto &[base, adds] : arrays) {
      DenseSet<std::pair<unsigned, int64_t>> places;
      for (AddOp add : adds) {
        auto [run, position] = runs.placeOf(add);
        places.insert({run, position});
      }
      if (places.size() > room)
        continue;
      room -= places.size();
      function.setPersistent(true);
      // A program that has no point left now has its totals to add.
      function->removeAttr(lockstepMark);
      for (AddOp add : adds)
        privatizer.privatize(add, loop, Sharing::Unknown);
    }
  }
}

void privatizeExtremes(FuncOp function) {
  Runs runs;
  DenseMap<std::tuple<Operation *, unsigned, int64_t>, Value> extremes;
  SmallVector<AtomicOp> atomics;
  function.walk([&](AtomicOp atomic) {
    if (atomic.getSharing() != Sharing::Unknown)
      atomics.push_back(atomic);
  });
  for (AtomicOp atomic : atomics) {
    Operation *loop = loopOver(atomic, atomic.getSharing());
    moveOutside({atomic.getBase(), atomic.getOffset()}, loop);
    auto [run, position] = runs.placeOf(atomic);
    Value &extreme = extremes[{loop, run, position}];
    IndexBuilder builder(atomic);
    if (!extreme) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPoint(loop);
      Value start = builder.neutral(atomic.getKind(), atomic.getType());
      extreme = builder.named(ExtremeOp::create(builder, SumType::get(atomic.getType()), start), "extreme");
      builder.setInsertionPointAfter(loop);
      AtomicOp::create(builder, atomic.getKind(), TotalOp::create(builder, extreme), atomic.getBase(),
                       atomic.getOffset(), Sharing::Neighbours);
    }
    ChallengeOp::create(builder, atomic.getKind(), extreme, atomic.getValue());
    atomic.erase();
  }
}

struct PrivatizeSums : impl::PrivatizeSumsBase<PrivatizeSums> {
  using PrivatizeSumsBase::PrivatizeSumsBase;

  void runOnOperation() override {
    if (std::optional<uint32_t> threads = getOperation().getThreadsPerPoint(); threads && gpu)
      return privatizeAcrossPrograms(getOperation(), *threads);
    privatizeExtremes(getOperation());
    SmallVector<AddOp> adds;
    getOperation().walk([&](AddOp add) { adds.push_back(add); });
    Privatizer privatizer;
    for (AddOp add : adds) {
      Sharing sharing = add.getSharing();
      if (sharing == Sharing::Grid || sharing == Sharing::Row)
        privatizer.privatize(add, loopOver(add, sharing), Sharing::Neighbours);
      else if (add->hasAttr(columnAddMark))
        privatizer.privatize(add, enclosingLoop(add, columnLoopMark), Sharing::Unknown);
      else if (isHalf(add.getScalarType()))
        add.setSharing(Sharing::Unknown);
    }
  }
};

} // namespace
} // namespace kernelc::machine
