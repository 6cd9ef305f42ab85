#include "Updates.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_MERGESTEPS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// A step is unrolled for each of a GPU thread's registers, so large tiles can afford less code in one.
int64_t maxSizeOf(EachOp each) { return 300'000 / std::max<int64_t>(llvm::product_of(each.getShape()) / 4, 1024); }

bool isToOwnElement(EachOp each, array::AccessOpInterface access) {
  array::LocalOp local = programLocalOf(access.getView());
  return local && access.getView() == local.getResult() && isOwnElement(each, local.getShape(), access.getIndices());
}

/// What a step does with the program's local arrays, and with other memory, which has the null key.
struct Uses {
  struct Use {
    bool writes = false;
    bool crossesElements = false;
  };
  DenseMap<Operation *, Use> ofMemory;
  /// Scatters, reductions, maps and native code are mapped in their own ways.
  bool isPlain = true;
  bool hasChecks = false;
  bool loadsOtherMemory = false;

  explicit Uses(EachOp each) : hasChecks(contains<array::CheckOp>(each)) {
    each.walk([&](Operation *op) {
      auto access = dyn_cast<array::AccessOpInterface>(op);
      auto load = dyn_cast<array::LoadOp>(op);
      isPlain &= !isa<array::NativeCallOp, array::WholeViewOpInterface, array::PrintOp>(op) &&
                 (!access || load || isa<array::StoreOp>(op) || isToOwnElement(each, access));
      loadsOtherMemory |= load && !programLocalOf(load.getView());
      if (!access || (load && load.getInvariant()))
        return;
      Use &use = ofMemory[programLocalOf(access.getView())];
      use.writes |= !load;
      use.crossesElements |= !isToOwnElement(each, access);
    });
  }

  bool canInterleaveWith(const Uses &other) const {
    // Checks between one element's load and the next would keep them from being combined.
    if (hasChecks != other.hasChecks && (hasChecks ? other : *this).loadsOtherMemory)
      return false;
    return isPlain && other.isPlain && llvm::none_of(ofMemory, [&](const auto &entry) {
             auto found = other.ofMemory.find(entry.first);
             return found != other.ofMemory.end() && (entry.second.writes || found->second.writes) &&
                    (entry.second.crossesElements || found->second.crossesElements);
           });
  }
};

/// The step before, if only ops stand between that it can be moved past.
EachOp stepBefore(EachOp each) {
  Operation *op = each->getPrevNode();
  while (op && !isa<EachOp>(op) && (isa<array::LocalOp, array::CheckOp, array::AssumeOp>(op) || isMemoryEffectFree(op)))
    op = op->getPrevNode();
  return dyn_cast_or_null<EachOp>(op);
}

void mergeWithStepBefore(EachOp later) {
  EachOp earlier = stepBefore(later);
  if (!earlier || earlier.getShape() != later.getShape() || sizeOf(earlier) + sizeOf(later) > maxSizeOf(later) ||
      !Uses(earlier).canInterleaveWith(Uses(later)))
    return;
  Block *from = earlier.getBody(), *to = later.getBody();
  for (auto [index, replacement] : llvm::zip(from->getArguments(), to->getArguments()))
    index.replaceAllUsesWith(replacement);
  to->getOperations().splice(to->begin(), from->getOperations(), from->begin(), std::prev(from->end()));
  earlier.erase();
}

/// Uses an element's value where it is known, and starts the loads from other memory before any arithmetic.
void shortenPaths(EachOp each) {
  DenseMap<Value, Value> known;
  bool hasChecked = false;
  for (Operation &op : llvm::make_early_inc_range(*each.getBody())) {
    auto load = dyn_cast<array::LoadOp>(op);
    auto store = dyn_cast<array::StoreOp>(op);
    auto isAtHand = [&](Value value) { return isa<BlockArgument>(value) || isDefinedOutside(value, each); };
    if (load && isToOwnElement(each, load)) {
      if (auto [entry, isNew] = known.try_emplace(load.getView(), load); !isNew) {
        load.replaceAllUsesWith(entry->second);
        load.erase();
      }
    } else if (store && isToOwnElement(each, store)) {
      known[store.getView()] = store.getValue();
    } else if (load && load.getInvariant() && !hasChecked && llvm::all_of(op.getOperands(), isAtHand)) {
      op.moveBefore(&each.getBody()->front());
    } else {
      op.walk([&](Operation *nested) {
        hasChecked |= isa<array::CheckOp>(nested);
        for (Value operand : nested->getOperands())
          if (!isa<array::LoadOp>(nested) && isa<array::ViewType>(operand.getType()))
            known.erase(array::rootOf(operand));
      });
    }
  }
}

void eraseIfNeverRead(array::LocalOp local) {
  if (!llvm::all_of(local->getUsers(), llvm::IsaPred<array::StoreOp>))
    return;
  for (Operation *store : llvm::make_early_inc_range(local->getUsers()))
    store->erase();
  local.erase();
}

struct MergeSteps : impl::MergeStepsBase<MergeSteps> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!kernel->hasAttr(programMark))
      return;
    kernel.walk([](EachOp each) { mergeWithStepBefore(each); });
    kernel.walk([](EachOp each) { shortenPaths(each); });
    SmallVector<array::LocalOp> locals;
    kernel.walk([&](array::LocalOp local) { locals.push_back(local); });
    llvm::for_each(locals, eraseIfNeverRead);
  }
};

} // namespace
} // namespace kernelc::tile
