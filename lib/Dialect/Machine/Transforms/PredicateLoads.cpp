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

  /// Its sides only read along rows, compute, and store to the same elements.
  bool suits(scf::IfOp branch) {
    if (!branch.elseBlock() || branch->getParentOfType<scf::ForOp>() || branch->getParentOfType<scf::WhileOp>() ||
        (areComputableOutside(branch.getCondition(), grid) && !testsPresence(branch)))
      return false;
    int64_t rowLoads = 0;
    for (Block *side : {branch.thenBlock(), branch.elseBlock()}) {
      for (Operation &op : *side) {
        auto load = dyn_cast<LoadOp>(op);
        if (load && load.getInvariant() && op.hasAttr(shiftMark))
          ++rowLoads;
        else if (load ? !load.getInvariant() || !isSameAlongRow(load)
                      : op.getNumRegions() != 0 || !(isPure(&op) || isa<StoreOp>(op)))
          return false;
      }
    }
    return rowLoads > 0 && costOf(branch) <= maxCost + maxCostPerLoad * rowLoads &&
           llvm::equal(branch.thenBlock()->getOps<StoreOp>(), branch.elseBlock()->getOps<StoreOp>(),
                       [&](StoreOp a, StoreOp b) { return haveOnePlace(a, b); });
  }

  void flatten(scf::IfOp branch) {
    IndexBuilder builder(branch);
    Value condition = branch.getCondition();
    Value otherwise = arith::XOrIOp::create(builder, condition, builder.constant(1, condition.getType()));
    SmallVector<LoadOp> thenLoads(branch.thenBlock()->getOps<LoadOp>()),
        elseLoads(branch.elseBlock()->getOps<LoadOp>());
    SmallVector<StoreOp> thenStores(branch.thenBlock()->getOps<StoreOp>()),
        elseStores(branch.elseBlock()->getOps<StoreOp>());
    for (Block *side : {branch.thenBlock(), branch.elseBlock()}) {
      for (Operation &op : llvm::make_early_inc_range(side->without_terminator())) {
        allowWrapping(&op);
        op.moveBefore(branch);
      }
    }

    SmallVector<LoadOp> thenOnly = withoutTwins(thenLoads, elseLoads), elseOnly = withoutTwins(elseLoads, thenLoads);
    addMask(thenOnly, condition);
    addMask(elseOnly, otherwise);
    for (auto [first, second] : llvm::zip(thenStores, elseStores)) {
      IndexBuilder here(second);
      second.getValueMutable().assign(arith::SelectOp::create(here, condition, first.getValue(), second.getValue()));
      first.erase();
    }
    for (auto [result, whenTrue, whenFalse] :
         llvm::zip(branch.getResults(), branch.thenYield().getOperands(), branch.elseYield().getOperands()))
      result.replaceAllUsesWith(isZeroIfAbsent(whenTrue, branch) && matchPattern(whenFalse, m_PosZeroFloat())
                                    ? whenTrue
                                    : arith::SelectOp::create(builder, condition, whenTrue, whenFalse));
    // The forms may name its results.
    runs = Runs();
    branch.erase();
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
