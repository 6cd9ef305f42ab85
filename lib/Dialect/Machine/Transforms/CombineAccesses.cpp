#include "Adds.h"
#include "Reordering.h"
#include "ShareAddresses.h"
#include "StageStreams.h"
#include "kernelc/Analysis/Alignment.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/MapVector.h"

#include <map>

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_COMBINEACCESSES
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// Loads that have been replaced stay behind, unused, since the forms may name them.
class Combiner {
public:
  explicit Combiner(scf::IfOp scope) : scope(scope) {}

  /// Returns the pointers and strides that the wide accesses rely on, each with the multiple that it has to be.
  llvm::MapVector<Value, int64_t> run() {
    for (Region &side : scope->getRegions())
      for (Block &block : side)
        reuseLoads(block);
    scope.walk([&](Block *block) { joinMasks(*block); });
    scope.getThenRegion().walk([&](Block *block) {
      combineIn(*block);
      combineAdds(*block, runs, [&](const Run &run, int64_t count) { return align(run, count); });
    });
    return alignments;
  }

private:
  /// The run, the position and the mask.
  using Key = std::tuple<unsigned, int64_t, Value>;

  /// Neighbouring points read each other's elements through offsets that are equal but not identical.
  void reuseLoads(Block &block) {
    SmallVector<Key> added;
    for (Operation &op : block) {
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          reuseLoads(nested);
      auto load = dyn_cast<LoadOp>(op);
      if (!load || !load.getInvariant())
        continue;
      auto [run, position] = runs.placeOf(load);
      Value mask = loaded.contains({run, position, Value()}) ? Value() : load.getMask();
      auto [earlier, isNew] = loaded.try_emplace({run, position, mask}, load);
      if (isNew)
        added.push_back(earlier->first);
      else
        load.replaceAllUsesWith(earlier->second);
    }
    for (Key key : added)
      loaded.erase(key);
  }

  /// The rows of a brick read each other's elements under masks of their own. The first load is made if any wants it.
  void joinMasks(Block &block) {
    DenseMap<std::pair<unsigned, int64_t>, LoadOp> firstLoads;
    // Neighbours merge only if they have the same mask.
    DenseMap<std::pair<Value, Value>, Value> joined;
    for (LoadOp load : block.getOps<LoadOp>()) {
      if (!load.getMask() || load.use_empty())
        continue;
      auto [run, position] = runs.placeOf(load);
      LoadOp first = firstLoads.try_emplace({run, position}, load).first->second;
      if (first == load || !computeBefore(load.getMask(), first))
        continue;
      Value &either = joined[{first.getMask(), load.getMask()}];
      if (!either || !computeBefore(either, first))
        either = IndexBuilder(first).either(first.getMask(), load.getMask());
      first.getMaskMutable().assign(either);
      load.replaceAllUsesWith(first.getResult());
    }
  }

  void combineIn(Block &block) {
    // By run, by whether they store and by mask; a group ends when a position comes up again.
    llvm::MapVector<std::tuple<unsigned, unsigned, Value>, std::map<int64_t, Operation *>> groups;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      auto access = dyn_cast<AccessOpInterface>(op);
      bool isCandidate = isa<StoreOp>(op) || (isa<LoadOp>(op) && !op.use_empty());
      if (!isCandidate || !isa<PointerType>(access.getBase().getType()) || access.getBase().getDefiningOp<LocalOp>())
        continue;
      auto [run, position] = runs.placeOf(access);
      auto load = dyn_cast<LoadOp>(op);
      std::map<int64_t, Operation *> &group = groups[{run, !load, load ? load.getMask() : Value()}];
      if (group.contains(position))
        combineGroup(runs[run], std::exchange(group, {}));
      group[position] = &op;
    }
    for (auto &[key, group] : groups)
      combineGroup(runs[std::get<0>(key)], std::move(group));
  }

  void combineGroup(const Run &run, std::map<int64_t, Operation *> group) {
    int64_t size = array::byteSize(run.type);
    for (int64_t count = wideBytes / size; count >= 2 && count * size >= 4; count /= 2) {
      bool canAlign = conditionsForFactor(runs.getForms(), run.start, count, scope).has_value();
      for (auto first = group.begin(); canAlign && first != group.end();) {
        SmallVector<Operation *> parts;
        for (auto next = first; next != group.end() && int64_t(parts.size()) < count &&
                                next->first == first->first + int64_t(parts.size());
             ++next)
          parts.push_back(next->second);
        if (first->first % count != 0 || int64_t(parts.size()) < count || !combine(parts)) {
          ++first;
          continue;
        }
        first = group.erase(first, std::next(first, count));
        align(run, count);
      }
    }
  }

  /// Asks for what makes the start of a run a multiple of `count` scalars, and tells whether anything does.
  bool align(const Run &run, int64_t count) {
    std::optional<SmallVector<Value>> strides = conditionsForFactor(runs.getForms(), run.start, count, scope);
    if (!strides)
      return false;
    require(run.base, count * array::byteSize(run.type));
    for (Value stride : *strides)
      require(stride, count);
    return true;
  }

  void require(Value value, int64_t multiple) {
    if (!isa_and_nonnull<StoragePointerOp, SharedOp>(value.getDefiningOp()))
      alignments[value] = std::max(alignments[value], multiple);
  }

  bool combine(ArrayRef<Operation *> parts) {
    AccessOpInterface anchor =
        meetingPlace(parts, [&](AccessOpInterface a, AccessOpInterface b) { return mayOverlap(a, b); });
    if (!anchor)
      return false;

    IndexBuilder builder(anchor);
    Value offset = builder.add(anchor.getOffset(), -(llvm::find(parts, anchor) - parts.begin()));
    if (auto first = dyn_cast<LoadOp>(*anchor)) {
      SmallVector<Type> types(parts.size(), anchor.getScalarType());
      auto wide = WideLoadOp::create(builder, types, anchor.getBase(), offset, first.getMask(), first.getInvariant());
      for (auto [part, value] : llvm::zip(parts, wide.getValues()))
        part->getResult(0).replaceAllUsesWith(value);
    } else {
      auto values = llvm::map_to_vector(parts, [](Operation *part) { return cast<StoreOp>(part).getValue(); });
      WideStoreOp::create(builder, values, anchor.getBase(), offset);
      for (Operation *part : parts)
        part->erase();
    }
    return true;
  }

  bool mayOverlap(AccessOpInterface scalar, AccessOpInterface other) {
    Runs::Place a = runs.placeOf(scalar), b = runs.placeOf(other);
    auto wideStore = dyn_cast<WideStoreOp>(*other);
    int64_t count = wideStore ? int64_t(wideStore.getValues().size()) : std::max<int64_t>(other->getNumResults(), 1);
    return a.run != b.run || (a.position >= b.position && a.position < b.position + count);
  }

  scf::IfOp scope;
  Runs runs;
  DenseMap<Key, Value> loaded;
  llvm::MapVector<Value, int64_t> alignments;
};

void settle(AlignedOp placeholder, const llvm::MapVector<Value, int64_t> &alignments) {
  IndexBuilder builder(placeholder);
  Value excess = builder.constant(0, builder.getI32Type());
  for (auto [value, multiple] : alignments) {
    Value number = value;
    if (isa<PointerType>(value.getType()))
      number = AddressOp::create(builder, builder.getI64Type(), value, /*only_tested=*/true);
    Value low = builder.cast(number, builder.getI32Type());
    excess = builder.either(excess, builder.both(low, builder.constant(multiple - 1, low.getType())));
  }
  placeholder.replaceAllUsesWith(builder.named(builder.isZero(excess), "aligned"));
  placeholder.erase();
}

/// Zeroing a float while its load is still on the way stalls a GPU, and that is how a gradient is consumed. So the zero
/// becomes `min(abs(loaded), 0)`, which has to wait.
void delayZeroing(Block &block, Runs &runs) {
  DenseMap<std::pair<unsigned, int64_t>, Value> loaded;
  for (auto access : block.getOps<AccessOpInterface>()) {
    if (!isa<Float32Type, Float64Type>(access.getScalarType()) ||
        isa_and_nonnull<LocalOp, SharedOp>(access.getBase().getDefiningOp()))
      continue;
    auto [run, position] = runs.placeOf(access);
    auto store = dyn_cast<StoreOp>(*access);
    Value &old = loaded[{run, position}];
    if (auto load = dyn_cast<LoadOp>(*access); load && !load.use_empty()) {
      old = load;
    } else if (store && old && matchPattern(store.getValue(), m_PosZeroFloat())) {
      IndexBuilder builder(store);
      Value magnitude = math::AbsFOp::create(builder, old);
      store.getValueMutable().assign(arith::MinNumFOp::create(builder, magnitude, store.getValue()));
    }
  }
}

struct CombineAccesses : impl::CombineAccessesBase<CombineAccesses> {
  void getDependentDialects(DialectRegistry &registry) const override {
    CombineAccessesBase::getDependentDialects(registry);
    registry.insert<math::MathDialect>();
  }

  void runOnOperation() override {
    // The threads of a tile program wait for each other, which staging loads knows nothing of.
    bool threadsAreIndependent = !getOperation().getThreadsPerPoint();
    SmallVector<Region *> unaligned;
    for (AlignedOp placeholder : llvm::to_vector(getOperation().getOps<AlignedOp>())) {
      // The branch of a kernel that does nothing has been removed.
      if (placeholder.use_empty()) {
        placeholder.erase();
        continue;
      }
      auto scope = cast<scf::IfOp>(*placeholder->user_begin());
      Runs places;
      scope.walk([&](Block *block) { delayZeroing(*block, places); });
      settle(placeholder, Combiner(scope).run());
      if (threadsAreIndependent) {
        stageStreams(scope.getThenRegion());
        unaligned.push_back(&scope.getElseRegion());
      }
    }
    Runs runs;
    getOperation().walk([&](Block *block) {
      combineAdds(*block, runs, [](const Run &, int64_t) { return false; });
      if (threadsAreIndependent)
        combineScatteredAdds(*block, runs, isScatteredByData);
    });
    for (Region *region : unaligned) {
      region->walk([&](scf::ForOp loop) {
        if (loop->hasAttr(rowLoopMark))
          combineSlidingAdds(loop, runs);
      });
      shareAddresses(*region);
    }
  }
};

} // namespace
} // namespace kernelc::machine
