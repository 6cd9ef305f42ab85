#include "CombineLanes.h"

#include "Reordering.h"
#include "RowAccesses.h"
#include "Runs.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

/// The shuffles grow with the square of the components.
constexpr int64_t maxComponents = 4;

/// How the lanes of an access lie. The stride is zero unless they are evenly spaced.
struct Spacing {
  int64_t stride = 0;
  Value mask;
};

Spacing spacingOf(Operation *op) {
  auto isSpaced = [](auto access, Value value) {
    return isa<VectorType>(value.getType()) && !isa<VectorType>(access.getOffset().getType());
  };
  if (auto load = dyn_cast<LoadOp>(op); load && isSpaced(load, load))
    return {int64_t(load.getStride()), load.getMask()};
  if (auto store = dyn_cast<StoreOp>(op); store && isSpaced(store, store.getValue()))
    return {int64_t(store.getStride()), store.getMask()};
  return {};
}

/// Loads that have been replaced stay until the end, since the forms may name them.
class Combiner {
public:
  void run(Operation *scope) {
    scope->walk([&](Block *block) { combineIn(*block); });
    for (Operation *load : replaced)
      load->erase();
  }

private:
  using Group = std::map<int64_t, Operation *>;

  void combineIn(Block &block) {
    // By run, stride, mask and whether they store; a group ends when a position comes up again.
    llvm::MapVector<std::tuple<unsigned, int64_t, Value, unsigned>, Group> groups;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      auto [stride, mask] = spacingOf(&op);
      if (stride < 2 || stride > maxComponents)
        continue;
      auto [run, position] = runs.placeOf(cast<AccessOpInterface>(op));
      Group &group = groups[{run, stride, mask, isa<StoreOp>(op)}];
      if (group.contains(position))
        combineGroup(std::exchange(group, {}), stride);
      group[position] = &op;
    }
    for (auto &[key, group] : groups)
      combineGroup(group, std::get<1>(key));
  }

  void combineGroup(const Group &group, int64_t components) {
    SmallVector<Operation *> parts;
    for (auto [position, access] : group) {
      if (!group.contains(position - 1))
        parts.clear();
      parts.push_back(access);
      if (std::ssize(parts) == components)
        combine(std::exchange(parts, {}));
    }
  }

  void combine(ArrayRef<Operation *> parts) {
    AccessOpInterface anchor =
        meetingPlace(parts, [&](AccessOpInterface a, AccessOpInterface b) { return mayOverlap(a, b); });
    if (!anchor)
      return;
    IndexBuilder builder(anchor);
    Value offset = builder.add(anchor.getOffset(), -(llvm::find(parts, anchor) - parts.begin()));
    Value mask = spacingOf(anchor).mask;
    if (isa<LoadOp>(anchor)) {
      SmallVector<Type> types(parts.size(), anchor->getResult(0).getType());
      auto whole = LanesLoadOp::create(builder, types, anchor.getBase(), offset, mask);
      for (auto [part, value] : llvm::zip(parts, whole.getValues()))
        part->getResult(0).replaceAllUsesWith(value);
      llvm::append_range(replaced, parts);
      return;
    }
    auto values = llvm::map_to_vector(parts, [](Operation *part) { return cast<StoreOp>(part).getValue(); });
    LanesStoreOp::create(builder, values, anchor.getBase(), offset, mask, /*streams=*/nullptr);
    for (Operation *part : parts)
      part->erase();
  }

  /// Different components never meet, in any lanes.
  bool mayOverlap(AccessOpInterface moved, AccessOpInterface other) {
    int64_t stride = spacingOf(moved).stride;
    if (spacingOf(other).stride != stride)
      return true;
    Runs::Place a = runs.placeOf(moved), b = runs.placeOf(other);
    return a.run != b.run || (a.position - b.position) % stride == 0;
  }

  Runs runs;
  SmallVector<Operation *> replaced;
};

} // namespace

void combineComponents(Operation *scope) { Combiner().run(scope); }

void streamStores(Operation *loop, Value streams) {
  loop->walk([&](AccessOpInterface access) {
    if (access->getParentOfType<LoopLikeOpInterface>() != loop || !isOnlyStoredTo(access.getBase()))
      return;
    if (auto whole = dyn_cast<LanesStoreOp>(*access); whole && !whole.getMask()) {
      whole.getStreamsMutable().assign(streams);
    } else if (auto [stride, mask] = spacingOf(access); stride == 1 && !mask) {
      IndexBuilder builder(access);
      LanesStoreOp::create(builder, cast<StoreOp>(*access).getValue(), access.getBase(), access.getOffset(), mask,
                           streams);
      access.erase();
    }
  });
}

void prefetchStores(Operation *step, Value isWanted, Value distance) {
  Operation *loop = isa<LoopLikeOpInterface>(step) ? step : step->getParentOfType<LoopLikeOpInterface>();
  step->walk([&](AccessOpInterface access) {
    auto whole = dyn_cast<LanesStoreOp>(*access);
    if ((!whole && spacingOf(access).stride != 1) || !isOnlyStoredTo(access.getBase()) ||
        access->getParentOfType<LoopLikeOpInterface>() != loop)
      return;
    int64_t components = whole ? std::ssize(whole.getValues()) : 1;
    int64_t scalars = components * cast<VectorType>(access->getOperand(0).getType()).getNumElements();
    IndexBuilder builder(access);
    builder.setInsertionPoint(scf::IfOp::create(builder, isWanted).thenYield());
    Value later =
        builder.add(builder.cast(access.getOffset(), distance.getType()), builder.multiply(distance, components));
    for (int64_t scalar = 0; scalar < scalars; scalar += cacheLineBytes / array::byteSize(access.getScalarType()))
      PrefetchOp::create(builder, access.getBase(), builder.add(later, scalar), access.getScalarType());
  });
}

} // namespace kernelc::machine
