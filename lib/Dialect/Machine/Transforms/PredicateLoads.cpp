// Neighbouring points differ on a test of the border, so jamming a branch takes one copy for when they agree and one
// for each point when they do not. Masks need no copies, and let a warp that holds a border make its loads all at once.

#include "Runs.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_PREDICATELOADS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// Of the work that a point may do in vain, with that for the loads' offsets.
constexpr int64_t maxCost = 32;
constexpr int64_t maxCostPerLoad = 12;

/// Points agree on it, but each load of a gradient or a tangent has a test of its own, which would keep them apart.
bool testsPresence(scf::IfOp branch) {
  auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  return test && test.getLhs().getDefiningOp<AddressOp>();
}

/// A store or an add, or a branch that is there only for such.
bool onlyWrites(Operation *op) {
  auto visit = [](Operation *part) {
    return WalkResult(success(isa<StoreOp, AddOp, scf::IfOp>(part) || isPure(part)));
  };
  return op->getNumResults() == 0 && !isa<scf::YieldOp>(op) && !op->walk(visit).wasInterrupted();
}

class Predicator {
public:
  explicit Predicator(array::GridOp grid) : grid(grid) {}

  void run() {
    grid.walk([&](scf::IfOp branch) {
      if (suits(branch))
        flatten(branch);
    });
  }

private:
  bool haveOnePlace(AccessOpInterface a, AccessOpInterface b) {
    Runs::Place first = runs.placeOf(a), second = runs.placeOf(b);
    return first.run == second.run && first.position == second.position;
  }

  bool isSameAlongRow(LoadOp load) {
    return areComputableOutside({load.getBase(), load.getOffset()}, grid, grid.getBody()->getArguments().drop_back());
  }

  bool storeAlike(scf::IfOp branch) {
    auto writesOf = [](Region &side) {
      return llvm::make_filter_range(llvm::make_pointer_range(side.getOps()), onlyWrites);
    };
    return llvm::equal(writesOf(branch.getThenRegion()), writesOf(branch.getElseRegion()),
                       [&](Operation *a, Operation *b) {
                         return isa<StoreOp>(a) && isa<StoreOp>(b) && haveOnePlace(cast<StoreOp>(a), cast<StoreOp>(b));
                       });
  }

  /// Its sides only read along rows, compute and write. Unless they store alike, the writes stay in the branch, which
  /// then has to be one that points nearly always agree on.
  bool suits(scf::IfOp branch) {
    if (branch->hasAttr(innerRowsMark) || branch->getParentOfType<scf::ForOp>() ||
        branch->getParentOfType<scf::WhileOp>() ||
        (areComputableOutside(branch.getCondition(), grid) && !testsPresence(branch)))
      return false;
    int64_t rowLoads = 0, cost = 0;
    for (Region &side : branch->getRegions()) {
      for (Operation &op : side.getOps()) {
        if (onlyWrites(&op))
          continue;
        cost += costOf(&op);
        auto load = dyn_cast<LoadOp>(op);
        if (load && load.getInvariant() && op.hasAttr(shiftMark))
          ++rowLoads;
        else if (load ? !load.getInvariant() || !isSameAlongRow(load) : op.getNumRegions() != 0 || !isPure(&op))
          return false;
      }
    }
    return rowLoads > 0 && cost <= maxCost + maxCostPerLoad * rowLoads &&
           (storeAlike(branch) || areComputableOutside(branch.getCondition(), grid, grid.getBody()->getArguments()));
  }

  void flatten(scf::IfOp branch) {
    IndexBuilder builder(branch);
    Value condition = branch.getCondition();
    Value otherwise = arith::XOrIOp::create(builder, condition, builder.constant(1, condition.getType()));
    SmallVector<LoadOp> thenLoads(branch.getThenRegion().getOps<LoadOp>()),
        elseLoads(branch.getElseRegion().getOps<LoadOp>());
    SmallVector<StoreOp> thenStores(branch.getThenRegion().getOps<StoreOp>()),
        elseStores(branch.getElseRegion().getOps<StoreOp>());
    bool keepsWrites = !storeAlike(branch);
    for (Region &side : branch->getRegions()) {
      for (Operation &op : llvm::make_early_inc_range(side.getOps())) {
        if (isa<scf::YieldOp>(op) || (keepsWrites && onlyWrites(&op)))
          continue;
        allowWrapping(&op);
        op.moveBefore(branch);
      }
    }

    SmallVector<LoadOp> thenOnly = withoutTwins(thenLoads, elseLoads), elseOnly = withoutTwins(elseLoads, thenLoads);
    addMask(thenOnly, condition);
    addMask(elseOnly, otherwise);
    // The forms may name its results.
    runs = Runs();
    chooseResults(branch);
    if (keepsWrites)
      return;
    for (auto [first, second] : llvm::zip(thenStores, elseStores)) {
      IndexBuilder here(second);
      second.getValueMutable().assign(arith::SelectOp::create(here, condition, first.getValue(), second.getValue()));
      first.erase();
    }
    branch.erase();
  }

  static void chooseResults(scf::IfOp branch) {
    IndexBuilder builder(branch);
    for (OpResult result : branch.getResults()) {
      Value whenTrue = branch.thenYield().getOperand(result.getResultNumber());
      Value whenFalse = branch.elseYield().getOperand(result.getResultNumber());
      result.replaceAllUsesWith(isZeroIfAbsent(whenTrue, branch) && matchPattern(whenFalse, m_PosZeroFloat())
                                    ? whenTrue
                                    : arith::SelectOp::create(builder, branch.getCondition(), whenTrue, whenFalse));
    }
  }

  /// Jamming widens only the masks that points differ on.
  static bool isZeroIfAbsent(Value value, scf::IfOp branch) {
    auto load = value.getDefiningOp<LoadOp>();
    return load && load.getMask() == branch.getCondition() && testsPresence(branch);
  }

  static void addMask(ArrayRef<LoadOp> loads, Value mask) {
    for (LoadOp load : loads)
      load.getMaskMutable().assign(load.getMask() ? IndexBuilder(load).both(load.getMask(), mask) : mask);
  }

  /// What both sides read needs no mask.
  SmallVector<LoadOp> withoutTwins(ArrayRef<LoadOp> loads, ArrayRef<LoadOp> others) {
    return llvm::filter_to_vector(loads, [&](LoadOp load) {
      return llvm::none_of(others, [&](LoadOp other) { return !other.getMask() && haveOnePlace(load, other); });
    });
  }

  array::GridOp grid;
  Runs runs;
};

struct PredicateLoads : impl::PredicateLoadsBase<PredicateLoads> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    auto grid = cast<array::GridOp>(function.getBody()->back());
    if (function.getFast() && !function.getBlockShape() && !grid.getLower().empty() && contains<scf::IfOp>(grid))
      Predicator(grid).run();
  }
};

} // namespace
} // namespace kernelc::machine
