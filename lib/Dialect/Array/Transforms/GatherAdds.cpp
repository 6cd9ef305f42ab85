// The gradient of a stencil adds to each element from several points. Turned around, each point sums what its
// neighbours would have added to its own element, by running their part of the body:
//
//     du[y - 1, x] += f(seed[y, x]);                du[y, x] += f(seed[y + 1, x]) + g(seed[y - 1, x]);
//     du[y + 1, x] += g(seed[y, x]);         to
//     seed[y, x] = 0;                               seed[y, x] = 0;    // in a second launch
//
// That needs no atomics, but no point may write before its neighbours have read. So the gather is a kernel of its own,
// which runs first. The fast variant, or on the CPU a copy of it, keeps the rest, with the adds that stray: at a border
// they may leave the grid, or be sent to an element that does not look for them.

#include "Replay.h"
#include "WidenRows.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_GATHERADDS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

constexpr int64_t maxBodySize = 1000;
/// Of its bodies for the inner rows and for the others.
constexpr int64_t maxGatherCost = 1000;
/// Where each neighbour's part has loads and arithmetic of its own.
constexpr int64_t maxSkippingCost = 400;

/// Whether a block cannot fault, and would read the same if it wrote nothing.
bool readsBeforeItWrites(Block &block, const MemoryUse &memory, DenseSet<const MemoryUse::Memory *> &written) {
  return llvm::all_of(block, [&](Operation &op) {
    if (auto load = dyn_cast<LoadOp>(op))
      return !written.contains(&memory.of(load.getView()));
    if (isa<StoreOp, AccumulateOp>(op)) {
      written.insert(&memory.of(cast<AccessOpInterface>(op).getView()));
      return true;
    }
    auto branch = dyn_cast<scf::IfOp>(op);
    if (!branch)
      return op.getNumRegions() == 0 && isPure(&op);
    DenseSet<const MemoryUse::Memory *> otherwise = written;
    bool doBoth = readsBeforeItWrites(*branch.thenBlock(), memory, written) &&
                  (!branch.elseBlock() || readsBeforeItWrites(*branch.elseBlock(), memory, otherwise));
    written.insert_range(otherwise);
    return doBoth;
  });
}

bool canBeSplit(KernelOp kernel) {
  DenseSet<const MemoryUse::Memory *> written;
  return kernel.getFast() && !kernel.getBlock() && !kernel->hasAttr(tile::programMark) &&
         kernel.getGrid().getLower().size() >= 2 && sizeOf(kernel) <= maxBodySize &&
         readsBeforeItWrites(*kernel.getGrid().getBody(), MemoryUse(kernel), written);
}

/// Whether each index is a few steps from the point's own, and then perhaps kept in the row. Other loads would not
/// follow the row.
bool readsAtShifts(GridOp gather) {
  AffineForms forms;
  auto isOfNeighbour = [&](Value index) {
    if (areComputableOutside(index, gather))
      return true;
    while (isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(index.getDefiningOp()))
      index = index.getDefiningOp()->getOperand(0);
    if (index.getDefiningOp() && index.getDefiningOp()->hasAttr(wrappedNeighbourMark))
      return true;
    return llvm::any_of(gather.getBody()->getArguments(),
                        [&](Value own) { return asShift(forms.formOf(index) - forms.formOf(own)).has_value(); });
  };
  auto visit = [&](LoadOp load) { return WalkResult(success(llvm::all_of(load.getIndices(), isOfNeighbour))); };
  return !gather.walk(visit).wasInterrupted();
}

/// Whether a row is so far inside that not even its neighbours are at a border. Most of their tests are then settled.
Value buildIsInnerRow(IndexBuilder &builder, GridOp grid, ArrayRef<Scatter> scatters, ValueRange point) {
  Value isInner = builder.constant(1, builder.getI1Type());
  for (auto [axis, index] : llvm::enumerate(point.drop_back())) {
    int64_t margin = 0;
    for (const Scatter &scatter : scatters)
      for (const Scatter::Numbers &shift : scatter.shifts)
        margin = std::max(margin, 2 * std::abs(shift[axis]));
    Value first = builder.add(grid.getLower()[axis], margin), end = builder.add(grid.getUpper()[axis], -margin);
    isInner = builder.both(builder.compare(Predicate::sge, index, first), isInner);
    isInner = builder.both(builder.compare(Predicate::slt, index, end), isInner);
  }
  return builder.named(isInner, "is_inner_row");
}

/// Replaces a grid by one of the same points. `fill` builds its body, once for the inner rows and once for the others.
void rebuild(GridOp grid, ArrayRef<Scatter> scatters,
             function_ref<void(IndexBuilder &, ValueRange point, bool isInnerRow)> fill) {
  IndexBuilder builder(grid);
  auto rebuilt = GridOp::create(builder, grid.getLower(), grid.getUpper());
  ValueRange point = rebuilt.getBody()->getArguments();
  for (auto [index, original] : llvm::zip(point, grid.getBody()->getArguments()))
    index.setLoc(original.getLoc());
  builder.setInsertionPointToStart(rebuilt.getBody());
  auto rows = scf::IfOp::create(builder, buildIsInnerRow(builder, grid, scatters, point), /*withElseRegion=*/true);
  rows->setAttr(machine::innerRowsMark, builder.getUnitAttr());
  for (bool isInnerRow : {true, false}) {
    builder.setInsertionPoint(isInnerRow ? rows.thenYield() : rows.elseYield());
    fill(builder, point, isInnerRow);
  }
  grid.erase();
}

/// Out of their branches, the loads that neighbours have in common need no masks, and can become one.
void loadOwnElementsFirst(GridOp grid) {
  for (LoadOp load : findOwnLoads(grid)) {
    Operation *op = load;
    // The load of a buffer that may be absent keeps its test, if that holds nothing else.
    if (load.getView().getDefiningOp()->hasAttr(optionalMark)) {
      auto test = dyn_cast<scf::IfOp>(load->getParentOp());
      auto present = test ? test.getCondition().getDefiningOp<PresentOp>() : nullptr;
      if (!present || present.getView() != load.getView() || test.thenBlock()->getOperations().size() != 2 ||
          !test.elseBlock() || !test.elseBlock()->without_terminator().empty())
        continue;
      op = test;
    }
    SetVector<Value> inputs(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    Operation *outermost = grid.getBody()->findAncestorOpInBlock(*op);
    if (op != outermost && areComputableOutside(inputs.getArrayRef(), outermost)) {
      moveOutside(inputs.getArrayRef(), outermost);
      op->moveBefore(outermost);
    }
  }
}

void keepOnlyGathers(KernelOp kernel, Outside outside) {
  kernel.walk([](LoadOp load) { load.setInvariant(true); });
  GridOp grid = kernel.getGrid();
  loadOwnElementsFirst(grid);
  SmallVector<Scatter, 0> scatters = findScatters(kernel);
  rebuild(grid, scatters, [&](IndexBuilder &builder, ValueRange point, bool isInnerRow) {
    for (const Scatter &scatter : scatters)
      buildGather(builder, grid, scatter, point, isInnerRow, outside);
  });
}

/// A test for an absent buffer would be a branch around each neighbour's load. So without one, no row counts as inner.
void presumeBuffers(GridOp grid) {
  auto rows = *grid.getOps<scf::IfOp>().begin();
  IndexBuilder builder(rows);
  Value always = builder.constant(1, builder.getI1Type());
  SetVector<Value> buffers;
  rows.getThenRegion().walk([&](PresentOp test) {
    if (isDefinedOutside(test.getView(), grid) && llvm::any_of(test.getView().getUsers(), llvm::IsaPred<LoadOp>)) {
      buffers.insert(test.getView());
      test.replaceAllUsesWith(always);
    }
  });
  for (Value buffer : buffers)
    rows.getConditionMutable().assign(
        builder.both(PresentOp::create(builder, always.getType(), buffer), rows.getCondition()));
}

void keepAllButGathers(KernelOp kernel, Outside outside) {
  GridOp grid = kernel.getGrid();
  SmallVector<Scatter, 0> scatters = findScatters(kernel);
  rebuild(grid, scatters, [&](IndexBuilder &builder, ValueRange point, bool) {
    for (const Scatter &scatter : scatters)
      buildStrays(builder, grid, scatter, point, outside);
    IRMapping copies;
    copies.map(grid.getBody()->getArguments(), point);
    for (Operation &op : *grid.getBody())
      builder.clone(op, copies);
    for (const Scatter &scatter : scatters)
      for (Operation *add : scatter.places.keys())
        copies.lookup(add)->erase();
  });
}

/// Tells whether the inner rows and the others had the same body, as they do where no add strays.
bool treatRowsAlike(GridOp grid) {
  for (auto rows : grid.getOps<scf::IfOp>()) {
    if (!rows->hasAttr(machine::innerRowsMark) ||
        !OperationEquivalence::isRegionEquivalentTo(&rows.getThenRegion(), &rows.getElseRegion(),
                                                    OperationEquivalence::IgnoreLocations))
      continue;
    rows.getConditionMutable().assign(IndexBuilder(rows).constant(1, rows.getCondition().getType()));
    return true;
  }
  return false;
}

bool hasRowEnds(ArrayRef<Scatter> scatters) {
  return llvm::any_of(scatters, [](const Scatter &scatter) {
    return llvm::any_of(scatter.places,
                        [](const auto &entry) { return entry.second.rowEnd != Scatter::RowEnd::Unknown; });
  });
}

struct GatherAdds : impl::GatherAddsBase<GatherAdds> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel : llvm::to_vector(getOperation().getOps<KernelOp>()))
      if (canBeSplit(kernel) && !findScatters(kernel).empty())
        split(kernel);
  }

  /// Null if it would be slower than the atomics.
  KernelOp makeGather(KernelOp kernel, Outside outside) {
    auto gather = cast<KernelOp>(OpBuilder(kernel).clone(*kernel));
    gather.setSymName((kernel.getUserName() + ".gather").str());
    widenRows(gather.getGrid());
    keepOnlyGathers(gather, outside);
    if (cpu)
      presumeBuffers(gather.getGrid());
    cleanUp(gather);
    GridOp grid = gather.getGrid();
    bool isCheap = outside == Outside::Skipped ? costOf(grid) <= maxSkippingCost && !containsSlowPath(grid)
                                               : costOf(grid) <= maxGatherCost;
    if (isCheap && readsAtShifts(grid))
      return gather;
    gather.erase();
    return nullptr;
  }

  void split(KernelOp kernel) {
    for (Outside outside : {Outside::Folded, Outside::Clamped, Outside::Skipped}) {
      if (outside == Outside::Folded && !hasRowEnds(findScatters(kernel)))
        continue;
      if (KernelOp gather = makeGather(kernel, outside))
        return cpu ? copyRest(kernel, gather, outside) : keepRest(kernel, gather, outside);
    }
  }

  /// Tells whether anything is left.
  bool removeGathered(KernelOp kernel, Outside outside) {
    widenRows(kernel.getGrid());
    keepAllButGathers(kernel, outside);
    cleanUp(kernel);
    if (treatRowsAlike(kernel.getGrid()))
      cleanUp(kernel);
    return contains<StoreOp, AccumulateOp>(kernel);
  }

  void keepRest(KernelOp kernel, KernelOp gather, Outside outside) {
    for (const Scatter &scatter : findScatters(kernel))
      for (Operation *add : scatter.places.keys())
        emitRemark(add->getLoc(), "on a GPU this update is gathered instead, by the grid point that owns its element");
    if (removeGathered(kernel, outside)) {
      gather->setAttr(machine::gatherMark, UnitAttr::get(&getContext()));
    } else {
      gather.setSymName(kernel.getSymName());
      kernel.erase();
    }
  }

  /// The fast variant stays whole, since in long rows a second pass over memory costs more than plain adds do.
  void copyRest(KernelOp kernel, KernelOp gather, Outside outside) {
    gather->setAttr(machine::gatherMark, UnitAttr::get(&getContext()));
    auto rest = cast<KernelOp>(OpBuilder(kernel).clone(*kernel));
    rest.setSymName((kernel.getUserName() + ".rest").str());
    rest->setAttr(machine::restMark, UnitAttr::get(&getContext()));
    if (!removeGathered(rest, outside))
      rest.erase();
  }

  void cleanUp(KernelOp kernel) {
    OpPassManager passes(KernelOp::getOperationName());
    passes.addPass(createCanonicalizerPass());
    passes.addPass(createSimplifyIntegers());
    passes.addPass(createFlattenBranches());
    passes.addPass(createCSEPass());
    passes.addPass(createCanonicalizerPass());
    if (failed(runPipeline(passes, kernel)))
      signalPassFailure();
  }
};

} // namespace
} // namespace kernelc::array
