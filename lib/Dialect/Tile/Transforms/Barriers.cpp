#include "Barriers.h"

#include "EachDistributor.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Views.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

struct Touch {
  /// One of these: a local array in shared memory, or other memory. With neither, any memory but the shared.
  const Place *shared = nullptr;
  const MemoryUse::Memory *memory = nullptr;
  bool writes = false;

  bool operator==(const Touch &other) const = default;

  bool conflictsWith(const Touch &other) const {
    if ((!writes && !other.writes) || (shared == nullptr) != (other.shared == nullptr))
      return false;
    if (!shared)
      return memory == other.memory;
    return shared->sharedOffset < other.shared->sharedOffset + other.shared->sharedBytes &&
           other.shared->sharedOffset < shared->sharedOffset + shared->sharedBytes;
  }
};

using Touches = SmallVector<Touch>;

bool merge(Touches &into, ArrayRef<Touch> more) {
  size_t before = into.size();
  for (const Touch &touch : more)
    if (!llvm::is_contained(into, touch))
      into.push_back(touch);
  return into.size() != before;
}

class BarrierPlacer {
public:
  BarrierPlacer(array::KernelOp kernel, const Placement &placement, int64_t threads)
      : kernel(kernel), placement(placement), memory(kernel), threads(threads) {}

  /// The same threads go on to another grid point, which has the same shared memory but owes nothing else any order.
  void run() {
    Block &body = *kernel.getGrid().getBody();
    Touches left = place(body, {});
    llvm::erase_if(left, [](const Touch &touch) { return !touch.shared; });
    place(body, left);
    if (kernel->hasAttr(machine::hopperMark)) {
      for (Operation *barrier : afterOperands) {
        OpBuilder builder(barrier);
        machine::PublishOperandsOp::create(builder, barrier->getLoc());
      }
    }
  }

private:
  Touches touchesOf(Operation *step) {
    Touches touches;
    step->walk([&](Operation *op) {
      auto access = dyn_cast<array::AccessOpInterface>(op);
      auto load = dyn_cast<array::LoadOp>(op);
      auto product = dyn_cast<ProductOp>(op);
      if ((!access && !product && !isa<array::NativeCallOp, array::WholeViewOpInterface>(op)) ||
          (load && (load.getInvariant() || placement.isToRegisters(load))))
        return;
      for (Value view : op->getOperands()) {
        if (!isa<array::ViewType>(view.getType()))
          continue;
        if (const Place *local = placement.of(view); local && local->sharedBytes > 0)
          merge(touches, Touch{local, nullptr, product ? view == product.getSums() : !load});
        else if (!array::rootOf(view).getDefiningOp<array::LocalOp>())
          merge(touches, Touch{nullptr, kernel.getFast() ? &memory.of(view) : nullptr, !load});
      }
    });
    return touches;
  }

  /// One barrier ahead of it serves all its trips.
  bool isLoopThatOnlyReads(Operation *op) {
    return isa<scf::ForOp>(op) && !contains<machine::BarrierOp>(op) &&
           llvm::none_of(touchesOf(op), [](const Touch &touch) { return touch.writes; });
  }

  void settle(machine::BarrierOp barrier, Touches &pending) {
    auto writesOperand = [](const Touch &touch) { return touch.writes && touch.shared && touch.shared->isOperand; };
    if (isa_and_nonnull<machine::AwaitCopiesOp>(barrier->getPrevNode()) || llvm::any_of(pending, writesOperand))
      afterOperands.insert(barrier);
    pending.clear();
  }

  /// Takes what may have been touched since the last barrier before the block, and returns the same for after it.
  Touches place(Block &block, Touches pending) {
    for (Operation &op : block) {
      if (auto barrier = dyn_cast<machine::BarrierOp>(op)) {
        barrier.setThreads(threads);
        settle(barrier, pending);
      } else if (op.getNumRegions() != 0 && !isa<EachOp>(op) && !isLoopThatOnlyReads(&op)) {
        placeInRegions(&op, pending);
      } else if (!op.hasAttr(orderedMark) && !op.hasAttr(takesTurnsMark)) {
        Touches touches = touchesOf(&op);
        if (auto each = dyn_cast<EachOp>(op); each && takesTurns(each))
          merge(touches, touchesOf(op.getNextNode()));
        auto conflicts = [&](const Touch &touch) {
          return llvm::any_of(pending, [&](const Touch &earlier) { return touch.conflictsWith(earlier); });
        };
        if (llvm::any_of(touches, conflicts)) {
          OpBuilder builder(&op);
          settle(machine::BarrierOp::create(builder, op.getLoc(), threads), pending);
        }
        merge(pending, touches);
      }
    }
    return pending;
  }

  void placeInRegions(Operation *op, Touches &pending) {
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Touches whenTrue = place(*branch.thenBlock(), pending);
      if (branch.elseBlock())
        pending = place(*branch.elseBlock(), pending);
      merge(pending, whenTrue);
      return;
    }
    // A loop may stop after any of its regions, or go round again.
    for (bool changed = true; changed;) {
      changed = false;
      for (Region &region : op->getRegions())
        changed |= merge(pending, place(region.front(), pending));
    }
  }

  array::KernelOp kernel;
  const Placement &placement;
  MemoryUse memory;
  int64_t threads;
  /// The barriers that are the first after some write to an operand.
  SetVector<Operation *> afterOperands;
};

} // namespace

void insertBarriers(array::KernelOp kernel, const Placement &placement, int64_t threads) {
  BarrierPlacer(kernel, placement, threads).run();
}

} // namespace kernelc::tile
