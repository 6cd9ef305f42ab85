#include "Activity.h"

#include "Structure.h"
#include "kernelc/Dialect/Array/IR/Views.h"

using namespace mlir;

namespace kernelc::grad {

Activity::Activity(array::KernelOp kernel) : scope(kernel.getGrid()) {
  kernel.walk([&](Operation *op) {
    if (isa<InputOp, DualOp>(op))
      activate(op->getResult(0));
    // The `adjoint:` of a pointer view is no tangent.
    auto pair = dyn_cast<PairOp>(op);
    if (pair && (kernel->hasAttr(reverseMark) || pair.getPrimal().getDefiningOp<array::ShapedOp>()))
      activate(pair.getPrimal());
  });
  propagate();
}

Activity::Activity(GradientOp gradient) : scope(gradient) {
  for (Value input : gradient.getBody()->getArguments())
    activate(input);
  propagate();
}

bool Activity::isActive(Value value) const {
  auto view = dyn_cast<array::ViewType>(value.getType());
  return view ? !view.getElementType().isInteger() && active.contains(array::rootOf(value)) : active.contains(value);
}

bool Activity::involves(Operation *op) const {
  bool touchesMemory = isa<array::AccessOpInterface, array::NativeCallOp, array::AddressOfOp, tile::ProductOp>(op);
  return isa<InputOp, DualOp>(op) || llvm::any_of(op->getOperands(), [&](Value operand) {
           return (touchesMemory || !isView(operand)) && isActive(operand);
         });
}

void Activity::activate(Value value) {
  if (isa<FloatType, array::ViewType>(value.getType()) && active.insert(value).second)
    pending.push_back(value);
}

void Activity::propagate() {
  while (!pending.empty())
    for (OpOperand *use : usesThroughViews(pending.pop_back_val()))
      if (scope->isProperAncestor(use->getOwner()) && involves(use->getOwner()))
        flowInto(*use);
}

void Activity::flowInto(OpOperand &use) {
  Operation *op = use.getOwner();
  for (Value destination : destinationsOf(use))
    activate(destination);

  auto rule = dyn_cast<DifferentiableOpInterface>(op);
  if (!rule || rule.isLocallyConstant())
    return;
  for (Value result : op->getResults())
    activate(result);
  for (OpOperand &operand : op->getOpOperands())
    if (isView(operand.get()) && writes(operand) && isLocal(operand.get()))
      activate(array::rootOf(operand.get()));
}

} // namespace kernelc::grad
