// The gradient of a stencil adds to each element from several points. Turned around, each point sums what its
// neighbours would have added to its own element, by running their part of the body:
//
//     du[y - 1, x] += f(seed[y, x]);                du[y, x] += f(seed[y + 1, x]) + g(seed[y - 1, x]);
//     du[y + 1, x] += g(seed[y, x]);         to
//     seed[y, x] = 0;                               seed[y, x] = 0;    // in a second launch
//
// That needs no atomics, but no point may write before its neighbours have read. So the gather is a kernel of its own,
// which runs first. The fast variant keeps the rest, with the adds that stray: at a border they may leave the grid, or
// be clamped or wrapped to another element than their shift says.

#include "Scatters.h"
#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_GATHERADDS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

using Values = SmallVector<Value>;
using Predicate = arith::CmpIPredicate;

constexpr int64_t maxBodySize = 1000;
constexpr int64_t maxGatherCost = 600;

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

/// Not their neighbours too: those loads would be many, and would not follow the row.
bool readsOnlyNeighbours(GridOp gather) {
  auto isOfNeighbour = [&](Value index) {
    if (areComputableOutside(index, gather))
      return true;
    while (isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(index.getDefiningOp()))
      index = index.getDefiningOp()->getOperand(0);
    auto shift = index.getDefiningOp<arith::AddIOp>();
    return isa<BlockArgument>(shift && matchPattern(shift.getRhs(), m_Constant()) ? shift.getLhs() : index);
  };
  auto visit = [&](LoadOp load) { return WalkResult(success(llvm::all_of(load.getIndices(), isOfNeighbour))); };
  return !gather.walk(visit).wasInterrupted();
}

/// Builds the two parts of a scatter from copies of a grid's body that write nothing else.
class Replayer {
public:
  Replayer(IndexBuilder &builder, GridOp grid, const Scatter &scatter)
      : builder(builder), grid(grid), scatter(scatter), array(scatter.array) {}

  void gatherAt(ValueRange point) {
    OpBuilder::InsertionGuard guard(builder);
    enterIfPresent();
    Values totals(scatter.components.size(), nothing());
    for (const Scatter::Numbers &shift : scatter.shifts)
      for (auto [total, share] : llvm::zip(totals, sharesFrom(point, shift)))
        total = sum(total, share);
    for (auto [total, component] : llvm::zip(totals, scatter.components)) {
      Values indices(point);
      for (int64_t number : component)
        indices.push_back(builder.constant(number, point.front().getType()));
      AccumulateOp::create(builder, total, array, indices, Sharing::Owned);
    }
  }

  /// One test comes first, so that the points inside the border load nothing.
  void addStraysAt(ValueRange point) {
    OpBuilder::InsertionGuard guard(builder);
    enterIfPresent();
    moveTo(point);
    Value anyStrays = truth(false);
    for (auto &[add, place] : scatter.places)
      anyStrays = builder.either(strays(cast<AccumulateOp>(add), place.shift, point), anyStrays);
    // An index that cannot wrap in its branch may do so out here.
    for (Operation &op : *builder.getBlock())
      allowWrapping(&op);
    enterIf(anyStrays);
    moveTo(point);
    Values none;
    replay(*grid.getBody(), none, [&](AccumulateOp add, const Scatter::Place &place, Values &) {
      OpBuilder::InsertionGuard inBranch(builder);
      enterIf(strays(add, place.shift, point));
      builder.clone(*add, copies)->setAttr(machine::rareAddMark, builder.getUnitAttr());
    });
  }

private:
  using AddVisitor = function_ref<void(AccumulateOp, const Scatter::Place &, Values &sums)>;

  /// Adding this zero folds away.
  Value nothing() {
    return arith::ConstantOp::create(builder, builder.getFloatAttr(array.getType().getElementType(), -0.0));
  }
  Value truth(bool holds) { return builder.constant(holds ? 1 : 0, builder.getI1Type()); }
  Value sum(Value a, Value b) { return builder.createOrFold<arith::AddFOp>(a, b); }
  Value onlyIf(Value condition, Value value) {
    return builder.createOrFold<arith::SelectOp>(condition, value, nothing());
  }
  /// It may wrap.
  Value shifted(Value index, int64_t distance) {
    return builder.createOrFold<arith::AddIOp>(index, builder.constant(distance, index.getType()));
  }

  void enterIf(Value condition) { builder.setInsertionPoint(scf::IfOp::create(builder, condition).thenYield()); }
  void enterIfPresent() {
    if (array->hasAttr(optionalMark))
      enterIf(PresentOp::create(builder, builder.getI1Type(), array));
  }

  void moveTo(ValueRange point) {
    copies.clear();
    copies.map(grid.getBody()->getArguments(), point);
  }

  Value compute(Value value) { return cloneSlice(builder, value, grid, copies); }

  /// Whether the add is to the element that its shift says.
  Value keepsToShift(AccumulateOp add, ArrayRef<int64_t> shift, ValueRange point) {
    Value keeps = truth(true);
    for (auto [index, distance, own, original] :
         llvm::zip(add.getIndices(), shift, point, grid.getBody()->getArguments()))
      if (forms.formOf(index) != forms.formOf(original) + distance)
        keeps = builder.both(builder.compare(Predicate::eq, compute(index), shifted(own, distance)), keeps);
    return keeps;
  }

  Value strays(AccumulateOp add, ArrayRef<int64_t> shift, ValueRange point) {
    Value result = builder.createOrFold<arith::XOrIOp>(keepsToShift(add, shift, point), truth(true));
    for (auto [index, distance, lower, upper] : llvm::zip(add.getIndices(), shift, grid.getLower(), grid.getUpper())) {
      if (distance != 0)
        result = builder.either(distance < 0 ? builder.compare(Predicate::slt, compute(index), lower)
                                             : builder.compare(Predicate::sge, compute(index), upper),
                                result);
    }
    return result;
  }

  /// Where the grid has no neighbour, the body runs for the nearest point, which is safe, and its shares are dropped.
  Values sharesFrom(ValueRange point, const Scatter::Numbers &shift) {
    Values neighbour;
    Value exists = truth(true);
    for (auto [index, distance, lower, upper] : llvm::zip(point, shift, grid.getLower(), grid.getUpper())) {
      Value wanted = shifted(index, -distance);
      Value nearest = distance < 0 ? builder.min(wanted, builder.add(upper, -1)) : wanted;
      // A step up by more than one can wrap.
      neighbour.push_back(distance > 0 || distance < -1 ? builder.max(nearest, lower) : nearest);
      exists = builder.both(builder.compare(Predicate::eq, neighbour.back(), wanted), exists);
    }
    moveTo(neighbour);
    Values shares(scatter.components.size(), nothing());
    replay(*grid.getBody(), shares, [&](AccumulateOp add, const Scatter::Place &place, Values &sums) {
      Value &own = sums[std::distance(scatter.components.begin(), scatter.components.find(place.component))];
      if (place.shift == shift)
        own = sum(own, onlyIf(keepsToShift(add, shift, neighbour), compute(add.getValue())));
    });
    return llvm::map_to_vector(shares, [&](Value share) { return onlyIf(exists, share); });
  }

  /// Copies all but the writes. Branches pass `sums` out.
  void replay(Block &block, Values &sums, AddVisitor visit) {
    for (Operation &op : block) {
      if (auto test = dyn_cast<PresentOp>(op); test && test.getView() == array.getResult())
        copies.map(test.getResult(), truth(true));
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        replayBranch(branch, sums, visit);
      else if (scatter.places.contains(&op))
        visit(cast<AccumulateOp>(op), scatter.places.lookup(&op), sums);
      else if (!isa<AccumulateOp, StoreOp, scf::YieldOp>(op))
        builder.clone(op, copies);
    }
  }

  void replayBranch(scf::IfOp branch, Values &sums, AddVisitor visit) {
    auto side = [&](Region &region) {
      return [&](OpBuilder &, Location) {
        Values results = sums;
        for (Block &block : region) {
          replay(block, results, visit);
          for (Value result : block.getTerminator()->getOperands())
            results.push_back(compute(result));
        }
        scf::YieldOp::create(builder, results);
      };
    };
    auto copy = scf::IfOp::create(builder, compute(branch.getCondition()), side(branch.getThenRegion()),
                                  side(branch.getElseRegion()));
    copies.map(branch.getResults(), copy.getResults().drop_front(sums.size()));
    sums = copy.getResults().take_front(sums.size());
  }

  IndexBuilder &builder;
  GridOp grid;
  const Scatter &scatter;
  ShapedOp array;
  AffineForms forms;
  IRMapping copies;
};

/// Replaces a kernel's grid by one of the same points, whose body `fill` builds.
void rebuild(GridOp grid, function_ref<void(IndexBuilder &, ValueRange point)> fill) {
  IndexBuilder builder(grid);
  auto rebuilt = GridOp::create(builder, grid.getLower(), grid.getUpper());
  for (auto [index, original] : llvm::zip(rebuilt.getBody()->getArguments(), grid.getBody()->getArguments()))
    index.setLoc(original.getLoc());
  builder.setInsertionPointToStart(rebuilt.getBody());
  fill(builder, rebuilt.getBody()->getArguments());
  grid.erase();
}

void keepOnlyGathers(KernelOp kernel) {
  kernel.walk([](LoadOp load) { load.setInvariant(true); });
  GridOp grid = kernel.getGrid();
  SmallVector<Scatter, 0> scatters = findScatters(kernel);
  rebuild(grid, [&](IndexBuilder &builder, ValueRange point) {
    for (const Scatter &scatter : scatters)
      Replayer(builder, grid, scatter).gatherAt(point);
  });
}

void keepAllButGathers(GridOp grid, ArrayRef<Scatter> scatters) {
  rebuild(grid, [&](IndexBuilder &builder, ValueRange point) {
    for (const Scatter &scatter : scatters)
      Replayer(builder, grid, scatter).addStraysAt(point);
    for (const Scatter &scatter : scatters) {
      for (Operation *add : scatter.places.keys()) {
        emitRemark(add->getLoc(), "on a GPU this update is gathered instead, by the grid point that owns its element");
        add->erase();
      }
    }
    IRMapping copies;
    copies.map(grid.getBody()->getArguments(), point);
    for (Operation &op : *grid.getBody())
      builder.clone(op, copies);
  });
}

struct GatherAdds : impl::GatherAddsBase<GatherAdds> {
  void runOnOperation() override {
    for (KernelOp kernel : llvm::to_vector(getOperation().getOps<KernelOp>()))
      if (canBeSplit(kernel))
        split(kernel, findScatters(kernel));
  }

  void split(KernelOp kernel, ArrayRef<Scatter> scatters) {
    if (scatters.empty())
      return;
    auto gather = cast<KernelOp>(OpBuilder(kernel).clone(*kernel));
    gather.setSymName((kernel.getUserName() + ".gather").str());
    keepOnlyGathers(gather);
    cleanUp(gather);
    if (!readsOnlyNeighbours(gather.getGrid()) || costOf(gather.getGrid()) > maxGatherCost)
      return gather.erase();

    keepAllButGathers(kernel.getGrid(), scatters);
    cleanUp(kernel);
    if (contains<StoreOp, AccumulateOp>(kernel)) {
      gather->setAttr(machine::gatherMark, UnitAttr::get(&getContext()));
    } else {
      gather.setSymName(kernel.getSymName());
      kernel.erase();
    }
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
