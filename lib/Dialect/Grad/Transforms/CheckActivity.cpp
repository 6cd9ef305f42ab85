#include "Activity.h"
#include "Structure.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Dialect/Array/IR/Views.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_CHECKACTIVITY
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

constexpr StringLiteral aDifferentiatedValue = "a value that depends on a differentiated input";

class ActivityChecker {
public:
  explicit ActivityChecker(const Activity &activity)
      : activity(activity), scope(activity.getScope()), kernel(scope->getParentOfType<array::KernelOp>()),
        memory(kernel) {
    scope->walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        if (isView(operand.get()))
          usesOfMemory[&memory.of(operand.get())].push_back(&operand);
    });
  }

  LogicalResult run() {
    scope->walk([&](Operation *op) {
      if (isa<GradientOp>(scope))
        checkHasNoEffect(op, scope, "a function that 'grad' differentiates");
      if (auto custom = dyn_cast<CustomOp>(op))
        checkCustom(custom);
      else if (op != scope && activity.involves(op))
        check(op);
    });
    return success(isSound);
  }

private:
  InFlightDiagnostic refuse(Operation *op) {
    isSound = false;
    return emitError(op->getLoc());
  }

  void check(Operation *op) {
    auto atomic = dyn_cast<array::AtomicOp>(op);
    if (isa<array::AddressOfOp>(op))
      refuse(op)
          << "cannot take the address of a differentiated array: what is read through it would have no derivative";
    else if (isa<arith::BitcastOp>(op))
      refuse(op) << "cannot 'bitcast' " << aDifferentiatedValue << "; 'detach' it if no derivative is wanted";
    else if (isa<array::WholeViewOpInterface>(op))
      refuse(op) << "a hash map has no derivative, but is given " << aDifferentiatedValue
                 << "; 'detach' it if none is wanted";
    else if (isa<array::CompareAndSwapOp>(op) || (atomic && atomic.getKind() != array::AtomicKind::Add))
      refuse(op) << "of the atomics, only 'atomic_add' can be differentiated";
    else if (atomic && !atomic->use_empty())
      refuse(op) << "the old value that a differentiated 'atomic_add' returns has no derivative, so it cannot be used";
    else if (auto call = dyn_cast<array::NativeCallOp>(op))
      checkNative(call);
    else if (!isa<DifferentiableOpInterface, scf::ForOp, scf::WhileOp>(op) && !op->hasTrait<OpTrait::IsTerminator>())
      refuse(op) << "this operation has no derivative, but is given " << aDifferentiatedValue;
    else if (auto access = dyn_cast<array::AccessOpInterface>(op))
      checkDestination(access.getViewMutable());
  }

  /// Writing to an array without a buffer drops the derivative, which is right only if nothing depends on it.
  void checkDestination(OpOperand &use) {
    Operation *op = use.getOwner();
    if (!writes(use) || activity.isActive(use.get()) ||
        cast<array::ViewType>(use.get().getType()).getElementType().isInteger())
      return;
    auto readsBack = [&](OpOperand *other) { return reads(*other) && mayFollow(op, other->getOwner()); };
    if (array::rootOf(use.get()).getDefiningOp<array::StorageViewOp>())
      refuse(op) << "a global has no derivative, but is given " << aDifferentiatedValue
                 << "; 'detach' it if none is wanted";
    else if (llvm::any_of(usesOfMemory[&memory.of(use.get())], readsBack))
      refuse(op) << "this array is not differentiated, but is given " << aDifferentiatedValue
                 << " and is read afterwards; differentiate the array too, or 'detach' the value";
  }

  void checkNative(array::NativeCallOp call) {
    if (kernel->hasAttr(forwardMark) && !isa<GradientOp>(scope)) {
      refuse(call) << "a native function has no forward derivative, but is given " << aDifferentiatedValue;
    } else if (call.getSection() != array::Section::Body) {
      refuse(call) << "the adjoint of a native function cannot be differentiated again";
    } else if (!calleeOf(call).getHasAdjoint()) {
      refuse(call) << "this native function has no 'adjoint', but is given " << aDifferentiatedValue;
    } else {
      for (OpOperand &argument : call->getOpOperands())
        if (isView(argument.get()))
          checkSeenByAdjoint(argument);
    }
  }

  void checkSeenByAdjoint(OpOperand &argument) {
    checkDestination(argument);
    if (isLocal(argument.get()) && writes(argument))
      refuse(argument.getOwner())
          << "a native function with an 'adjoint' cannot write a local array, which does not last "
             "until the backward pass";
    for (OpOperand *use : usesOfMemory[&memory.of(argument.get())])
      if (isa<array::AccessOpInterface>(use->getOwner()) && writes(*use))
        refuse(use->getOwner()) << "cannot assign to an array that a native function with an 'adjoint' is given: the "
                                   "adjoint would not see the values that the function saw";
  }

  void checkCustom(CustomOp custom) {
    custom.getPrimal().walk([&](Operation *op) {
      if (activity.involves(op))
        refuse(op) << "a function with an 'adjoint fn' cannot touch a differentiated array, since its adjoint gives no "
                      "gradient for one";
    });
    if (!activity.involves(custom))
      return;
    custom.getAdjoint().walk([&](Operation *op) {
      checkHasNoEffect(op, custom, "an 'adjoint fn'");
      for (OpOperand &operand : op->getOpOperands())
        if (isView(operand.get()) && reads(operand) && isOverwrittenAround(operand.get(), custom))
          refuse(op) << "an 'adjoint fn' cannot read an array that the kernel writes";
    });
  }

  bool isOverwrittenAround(Value view, CustomOp custom) {
    return memory.of(view).isWritten && (!isLocal(view) || isDefinedOutside(array::rootOf(view), custom));
  }

  void checkHasNoEffect(Operation *op, Operation *function, StringRef what) {
    for (OpOperand &operand : op->getOpOperands())
      if (isView(operand.get()) && writes(operand) &&
          (!isLocal(operand.get()) || isDefinedOutside(array::rootOf(operand.get()), function)))
        refuse(op) << what << " cannot write to any array but its own local ones";
  }

  const Activity &activity;
  Operation *scope;
  array::KernelOp kernel;
  MemoryUse memory;
  DenseMap<const MemoryUse::Memory *, SmallVector<OpOperand *>> usesOfMemory;
  bool isSound = true;
};

struct CheckActivity : impl::CheckActivityBase<CheckActivity> {
  void runOnOperation() override {
    if (isDerivative(getOperation()) && failed(checkActivity(Activity(getOperation()))))
      signalPassFailure();
  }
};

} // namespace

LogicalResult checkActivity(const Activity &activity) { return ActivityChecker(activity).run(); }

} // namespace kernelc::grad
