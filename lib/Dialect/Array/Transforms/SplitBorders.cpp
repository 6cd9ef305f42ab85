#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_SPLITBORDERS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

/// The body is doubled, which a large one would not repay.
constexpr int64_t maxSplitSize = 1000;

/// The `min` or `max` of something that follows the last grid axis, and of a limit that does not. Or a choice that
/// passes such a thing on except at a border, and has no limit.
struct Clamp {
  Value inner;
  Value limit;
};

class BorderSplitter {
public:
  explicit BorderSplitter(GridOp grid)
      : grid(grid), alongRow(grid.getBody()->getArguments().back()), shifts(grid, grid.getLower().size() - 1) {}

  /// Tells whether there was anything to split.
  bool run() {
    grid.walk([&](AccessOpInterface access) {
      if (isa<LoadOp, AccumulateOp>(access))
        for (Value index : access.getIndices())
          followsRow(index);
    });
    // Jamming takes care of the marked ones.
    if (llvm::all_of(clamps.keys(), [](Value clamp) { return clamp.getDefiningOp()->hasAttr(machine::shiftMark); }))
      return false;

    Block *body = grid.getBody();
    SmallVector<Operation *> original(llvm::make_pointer_range(*body));
    IndexBuilder builder(original.front());
    auto branch = scf::IfOp::create(builder, builder.named(buildIsInterior(builder), "is_interior"),
                                    /*withElseRegion=*/true);
    branch->setAttr(machine::interiorMark, builder.getUnitAttr());
    builder.setInsertionPoint(branch.thenYield());
    IRMapping copies;
    for (Operation *op : original) {
      builder.clone(*op, copies);
      op->moveBefore(branch.elseYield());
    }
    // An inner clamp comes before the one around it.
    for (auto [result, clamp] : llvm::reverse(clamps))
      copies.lookup(result).replaceAllUsesWith(copies.lookupOrDefault(clamp.inner));
    return true;
  }

private:
  /// Whether neighbouring points have neighbouring values, but for the clamps that this collects.
  bool followsRow(Value index) {
    if (alongRow.strideOf(index) == 1 || clamps.contains(index))
      return true;
    Operation *op = index.getDefiningOp();
    if (!isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(op) ||
        !areComputableOutside(index, grid, grid.getBody()->getArguments()))
      return false;
    if (isa<arith::SelectOp>(op)) {
      std::optional<Shifts::Border> border = shifts.asBorder(op);
      Value inner = border ? op->getOperand(border->operand) : nullptr;
      return inner && followsRow(inner) && clamps.try_emplace(index, Clamp{inner, nullptr}).second;
    }
    Clamp clamp{op->getOperand(0), op->getOperand(1)};
    if (alongRow.isUniform(clamp.inner))
      std::swap(clamp.inner, clamp.limit);
    return alongRow.isUniform(clamp.limit) && followsRow(clamp.inner) && clamps.try_emplace(index, clamp).second;
  }

  Value buildIsInterior(IndexBuilder &builder) {
    Value isInterior = builder.constant(1, builder.getI1Type());
    for (auto [result, clamp] : clamps) {
      Value inner = cloneSlice(builder, clamp.inner, grid, ahead);
      isInterior = builder.both(buildPasses(builder, result, clamp, inner), isInterior);
      ahead.map(result, inner);
    }
    return isInterior;
  }

  Value buildPasses(IndexBuilder &builder, Value result, const Clamp &clamp, Value inner) {
    if (auto choice = result.getDefiningOp<arith::SelectOp>()) {
      Value condition = cloneSlice(builder, choice.getCondition(), grid, ahead);
      return builder.createOrFold<arith::XOrIOp>(
          condition, builder.constant(clamp.inner == choice.getTrueValue() ? 0 : 1, condition.getType()));
    }
    auto order = result.getDefiningOp<arith::MinSIOp>() ? arith::CmpIPredicate::sle : arith::CmpIPredicate::sge;
    return builder.compare(order, inner, cloneSlice(builder, clamp.limit, grid, ahead));
  }

  GridOp grid;
  Uniformity alongRow;
  Shifts shifts;
  llvm::MapVector<Value, Clamp> clamps;
  IRMapping ahead;
};

struct SplitBorders : impl::SplitBordersBase<SplitBorders> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    GridOp grid = kernel.getGrid();
    // The threads of a pinned block or a tile program have to stay on one path, and local arrays would be doubled.
    if (!kernel.getFast() || kernel.getBlock() || kernel->hasAttr(tile::programMark) || grid.getLower().empty() ||
        sizeOf(grid) > maxSplitSize || contains<LocalOp>(grid) || !BorderSplitter(grid).run())
      return;
    // The test of the interior tells which of its indices cannot wrap.
    OpPassManager cleanup(KernelOp::getOperationName());
    cleanup.addPass(createSimplifyIntegers());
    cleanup.addPass(createCanonicalizerPass());
    cleanup.addPass(createCSEPass());
    if (failed(runPipeline(cleanup, kernel)))
      signalPassFailure();
  }
};

} // namespace
} // namespace kernelc::array
