#include "Structure.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Branches.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_GUARDABSENT
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxCopiedSize = 256;

bool provablyDiffer(array::AccessOpInterface a, array::AccessOpInterface b) {
  auto fieldOf = [](array::AccessOpInterface access) { return access.getView().getDefiningOp<array::FieldOp>(); };
  if (fieldOf(a) && fieldOf(b) && fieldOf(a).getOffset() != fieldOf(b).getOffset())
    return true;
  return llvm::any_of(llvm::zip(a.getIndices(), b.getIndices()), [](auto indices) {
    std::optional<int64_t> first = getConstantIntValue(std::get<0>(indices)),
                           second = getConstantIntValue(std::get<1>(indices));
    return first && second && first != second;
  });
}

/// Whether a store in a step of a tile program needs nothing of it but its indices. In a branch, as for a window, it
/// would not get far enough from its load to gain.
bool canLeaveStep(Operation *access) {
  auto step = dyn_cast<tile::EachOp>(access->getParentOp());
  return step && isa<array::StoreOp>(access) && !isa<scf::IfOp>(step->getParentOp()) &&
         areComputableOutside(access->getOperands(), step, step.getBody()->getArguments());
}

void copyWithOperands(OpBuilder &builder, Operation *op, tile::EachOp step, IRMapping &copies) {
  for (Value operand : op->getOperands())
    if (!copies.contains(operand) && !isDefinedOutside(operand, step))
      copyWithOperands(builder, operand.getDefiningOp(), step, copies);
  builder.clone(*op, copies);
}

void moveToOwnStep(Operation *store, Operation *before) {
  auto step = cast<tile::EachOp>(store->getParentOp());
  ImplicitLocOpBuilder builder(store->getLoc(), before);
  tile::EachOp::create(builder, step.getShape(), [&](ValueRange indices) {
    IRMapping copies;
    copies.map(step.getBody()->getArguments(), indices);
    copyWithOperands(builder, store, step, copies);
    return SmallVector<Value>();
  });
  store->erase();
}

/// The accesses to one buffer.
class Guard {
public:
  explicit Guard(Value buffer) : buffer(buffer) {
    buffer.getParentRegion()->walk([&](array::AccessOpInterface access) {
      if (array::rootOf(access.getView()) == buffer)
        accesses.push_back(access);
    });
  }

  /// Writes go to the end of their block where they can, under one test. There they can be combined, and a consumed
  /// gradient is not zeroed while its load is still on the way, which stalls a GPU.
  void run() {
    llvm::MapVector<Block *, SmallVector<Operation *>> lastWrites;
    for (size_t number = accesses.size(); number-- > 0;) {
      array::AccessOpInterface access = accesses[number];
      Block *block = canLeaveStep(access) ? access->getParentOp()->getBlock() : access->getBlock();
      if (access->getNumResults() == 0 && canGoLast(access, block, ArrayRef(accesses).drop_front(number + 1))) {
        lastWrites[block].push_back(access);
        destinations[access] = block;
      }
    }
    for (array::AccessOpInterface access : accesses)
      if (!destinations.contains(access))
        guard(access);
    for (auto &[block, ops] : lastWrites) {
      IndexBuilder builder(ops.front());
      builder.setInsertionPoint(block, block->mightHaveTerminator() ? std::prev(block->end()) : block->end());
      scf::YieldOp end = scf::IfOp::create(builder, isPresent(builder)).thenYield();
      for (Operation *write : llvm::reverse(ops))
        write->getBlock() == block ? write->moveBefore(end) : moveToOwnStep(write, end);
    }
  }

private:
  bool canGoLast(array::AccessOpInterface write, Block *block, ArrayRef<array::AccessOpInterface> later) const {
    // Pointer views may share a buffer under other names, and native code uses it as it likes.
    if (isSharedWithOthers || later.size() > maxLaterAccesses)
      return false;
    return llvm::all_of(later, [&](array::AccessOpInterface other) {
      bool commutes = isa<array::AccumulateOp>(write) && isa<array::AccumulateOp>(other);
      bool movesToo = destinations.lookup(other) == block;
      return commutes || movesToo || !block->findAncestorOpInBlock(*other) || provablyDiffer(write, other);
    });
  }

  Value isPresent(IndexBuilder &builder) const {
    return array::PresentOp::create(builder, builder.getI1Type(), buffer);
  }

  void guard(Operation *access) const {
    IndexBuilder builder(access);
    runOrGiveZeros(builder, isPresent(builder), access);
  }

  static constexpr size_t maxLaterAccesses = 256;

  Value buffer;
  bool isSharedWithOthers =
      buffer.getDefiningOp<array::FromAddressOp>() ||
      llvm::any_of(usesThroughViews(buffer), [](OpOperand *use) { return isa<array::NativeCallOp>(use->getOwner()); });
  SmallVector<array::AccessOpInterface> accesses;
  DenseMap<Operation *, Block *> destinations;
};

void assumePresence(Operation *step, Value buffer, bool isPresent) {
  step->walk([&](array::PresentOp test) {
    if (test.getView() != buffer)
      return;
    IndexBuilder builder(test);
    test.replaceAllUsesWith(builder.constant(isPresent ? 1 : 0, test.getType()));
    test.erase();
  });
}

/// A test for each element would keep a step's accesses from being combined, so a step gets a copy for either outcome,
/// as long as all its copies stay within `budget` ops.
void testOnce(tile::EachOp step, int64_t budget) {
  auto tests = step.getOps<array::PresentOp>();
  auto found = llvm::find_if(tests, [&](array::PresentOp test) { return isDefinedOutside(test.getView(), step); });
  if (found == tests.end() || 2 * sizeOf(step) > budget)
    return;
  Value buffer = (*found).getView();
  IndexBuilder builder(step);
  auto branch = scf::IfOp::create(builder, array::PresentOp::create(builder, builder.getI1Type(), buffer),
                                  /*withElseRegion=*/true);
  builder.setInsertionPoint(branch.elseYield());
  auto without = cast<tile::EachOp>(builder.clone(*step));
  step->moveBefore(branch.thenYield());
  for (tile::EachOp copy : {step, without}) {
    assumePresence(copy, buffer, copy == step);
    testOnce(copy, budget / 2);
  }
}

/// The launcher does this for arguments.
void insistOn(Operation *buffer) {
  IndexBuilder builder(buffer);
  builder.setInsertionPointAfter(buffer);
  array::CheckOp::create(builder, array::CheckKind::Assertion,
                         array::PresentOp::create(builder, builder.getI1Type(), buffer->getResult(0)),
                         "this view is both written and read, so its 'adjoint' cannot be 0", ValueRange());
}

struct GuardAbsent : impl::GuardAbsentBase<GuardAbsent> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!isDerivative(kernel))
      return;
    SmallVector<Value> optional;
    kernel.walk([&](Operation *op) {
      if (op->hasAttr(array::optionalMark))
        optional.push_back(op->getResult(0));
      if (op->removeAttr(requiredMark) && kernel->hasAttr(reverseMark) && isa<array::FromAddressOp>(op))
        insistOn(op);
    });
    for (Value buffer : optional)
      Guard(buffer).run();
    SmallVector<tile::EachOp> steps;
    kernel.walk([&](tile::EachOp step) { steps.push_back(step); });
    for (tile::EachOp step : steps)
      testOnce(step, maxCopiedSize);
  }
};

} // namespace
} // namespace kernelc::grad
