// The gradient of `x[i] * w[i]` reads `x` for the sake of `adj_w` alone. Callers often leave such a buffer absent, as
// for frozen weights, and the load would then be a fifth of the traffic, for nothing.

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Branches.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_SKIPIDLELOADS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

/// The uses of each load are followed through the whole body.
constexpr int64_t maxBodySize = 1000;

using Buffers = SetVector<Value>;

/// The argument without which `op` does not run, or null.
Value bufferGuarding(Operation *op, GridOp grid) {
  for (; op->getParentOp() != grid; op = op->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    auto test = branch ? branch.getCondition().getDefiningOp<PresentOp>() : nullptr;
    if (test && op->getBlock() == branch.thenBlock() && isDefinedOutside(test.getView(), grid))
      return test.getView();
  }
  return nullptr;
}

/// Empty if the value has an effect even where all buffers are absent.
Buffers buffersServedBy(LoadOp load, GridOp grid) {
  Buffers served;
  SetVector<Operation *> users(llvm::from_range, load->getUsers());
  for (size_t next = 0; next < users.size(); ++next) {
    Operation *user = users[next];
    if (Value buffer = bufferGuarding(user, grid))
      served.insert(buffer);
    else if (isPure(user) && user->getNumRegions() == 0 && !user->hasTrait<OpTrait::IsTerminator>())
      users.insert_range(user->getUsers());
    else
      return {};
  }
  return served;
}

/// What several points read comes from the cache, and costs less than its test.
bool differsAlongEachAxis(LoadOp load, GridOp grid) {
  Block::BlockArgListType point = grid.getBody()->getArguments();
  return !point.empty() && llvm::none_of(point, [&](Value axis) {
    SmallVector<Value> others(point);
    llvm::erase(others, axis);
    return areComputableOutside(load->getOperands(), grid, others);
  });
}

/// Gathers and loops take most of the time, and a branch before them would only hold them up.
bool readsBeyondItsPoint(GridOp grid) {
  auto visit = [&](LoadOp load) {
    return WalkResult(success(areComputableOutside(load->getOperands(), grid, grid.getBody()->getArguments())));
  };
  return grid.walk(visit).wasInterrupted();
}

/// Neighbouring loads share a branch, so that they can become one.
struct IdleLoads {
  Buffers served;
  SmallVector<Operation *> loads;
};

SmallVector<IdleLoads, 0> findIdleLoads(GridOp grid) {
  Buffers results;
  grid.walk([&](AccumulateOp add) {
    if (Value buffer = bufferGuarding(add, grid))
      results.insert(buffer);
  });
  SmallVector<IdleLoads, 0> runs;
  for (LoadOp load : grid.getOps<LoadOp>()) {
    Buffers served = results.size() > 1 ? buffersServedBy(load, grid) : Buffers();
    // A launch is for at least one result.
    bool servesAll = llvm::all_of(results, [&](Value buffer) { return served.contains(buffer); });
    if (served.empty() || servesAll || !differsAlongEachAxis(load, grid))
      continue;
    if (runs.empty() || runs.back().served != served || runs.back().loads.back()->getNextNode() != load)
      runs.push_back({served, {}});
    runs.back().loads.push_back(load);
  }
  return runs;
}

void guard(const IdleLoads &run) {
  IndexBuilder builder(run.loads.front());
  Value isWanted = builder.constant(0, builder.getI1Type());
  for (Value buffer : run.served)
    isWanted = builder.either(PresentOp::create(builder, builder.getI1Type(), buffer), isWanted);
  runOrGiveZeros(builder, isWanted, run.loads);
}

struct SkipIdleLoads : impl::SkipIdleLoadsBase<SkipIdleLoads> {
  void runOnOperation() override {
    GridOp grid = getOperation().getGrid();
    if (sizeOf(grid) <= maxBodySize && !readsBeyondItsPoint(grid))
      llvm::for_each(findIdleLoads(grid), guard);
  }
};

} // namespace
} // namespace kernelc::array
