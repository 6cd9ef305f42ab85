#include "Structure.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_GUARDABSENT
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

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
      if (access->getNumResults() == 0 && canGoLast(access, ArrayRef(accesses).drop_front(number + 1)))
        lastWrites[access->getBlock()].push_back(access);
      else
        staying.insert(access);
    }
    for (array::AccessOpInterface access : accesses)
      if (staying.contains(access))
        guard(access);
    for (auto &[block, ops] : lastWrites) {
      IndexBuilder builder(ops.front());
      builder.setInsertionPoint(block, block->mightHaveTerminator() ? std::prev(block->end()) : block->end());
      scf::YieldOp end = scf::IfOp::create(builder, isPresent(builder)).thenYield();
      for (Operation *write : llvm::reverse(ops))
        write->moveBefore(end);
    }
  }

private:
  bool canGoLast(array::AccessOpInterface write, ArrayRef<array::AccessOpInterface> later) const {
    // Pointer views may share a buffer under other names, and native code uses it as it likes.
    if (isSharedWithOthers || later.size() > maxLaterAccesses)
      return false;
    return llvm::all_of(later, [&](array::AccessOpInterface other) {
      bool commutes = isa<array::AccumulateOp>(write) && isa<array::AccumulateOp>(other);
      bool movesToo = other->getBlock() == write->getBlock() && !staying.contains(other);
      return commutes || movesToo || !write->getBlock()->findAncestorOpInBlock(*other) || provablyDiffer(write, other);
    });
  }

  Value isPresent(IndexBuilder &builder) const {
    return array::PresentOp::create(builder, builder.getI1Type(), buffer);
  }

  void guard(Operation *access) const {
    IndexBuilder builder(access);
    auto whenPresent = [&](OpBuilder &, Location) {
      scf::YieldOp::create(builder, builder.clone(*access)->getResults());
    };
    auto whenAbsent = [&](OpBuilder &, Location) {
      auto zeroOf = [&](Type type) -> Value { return arith::ConstantOp::create(builder, builder.getZeroAttr(type)); };
      scf::YieldOp::create(builder, llvm::map_to_vector(access->getResultTypes(), zeroOf));
    };
    access->replaceAllUsesWith(scf::IfOp::create(builder, isPresent(builder), whenPresent, whenAbsent));
    access->erase();
  }

  static constexpr size_t maxLaterAccesses = 256;

  Value buffer;
  bool isSharedWithOthers =
      buffer.getDefiningOp<array::FromAddressOp>() ||
      llvm::any_of(usesThroughViews(buffer), [](OpOperand *use) { return isa<array::NativeCallOp>(use->getOwner()); });
  SmallVector<array::AccessOpInterface> accesses;
  DenseSet<Operation *> staying;
};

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
  }
};

} // namespace
} // namespace kernelc::grad
