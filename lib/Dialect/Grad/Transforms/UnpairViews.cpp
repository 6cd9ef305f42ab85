#include "Structure.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_UNPAIRVIEWS
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

/// The buffer of an array that is both written and read carries derivatives within the kernel, so it must be there.
bool needsBuffer(Value array) {
  SmallVector<OpOperand *> uses = usesThroughViews(array);
  llvm::erase_if(uses, [](OpOperand *use) { return !reads(*use) && !writes(*use); });
  // One native call alone has the whole derivative to itself.
  return uses.size() > 1 && llvm::any_of(uses, [](OpOperand *use) { return writes(*use); }) &&
         llvm::any_of(uses, [](OpOperand *use) { return reads(*use); });
}

void unpair(PairOp pair) {
  IndexBuilder builder(pair);
  // The same view without `adjoint:` is a constant, so the paired ones need ops of their own.
  bool isPointerView = pair.getPrimal().getDefiningOp<array::FromAddressOp>() != nullptr;
  if (isPointerView)
    for (OpOperand &view : pair->getOpOperands())
      view.set(builder.clone(*view.get().getDefiningOp())->getResult(0));
  pair.replaceAllUsesWith(pair.getPrimal());

  if (!needsBuffer(pair.getPrimal()))
    pair.getShadow().getDefiningOp()->setAttr(array::optionalMark, builder.getUnitAttr());
  else
    pair.getShadow().getDefiningOp()->setAttr(requiredMark, builder.getUnitAttr());
}

struct UnpairViews : impl::UnpairViewsBase<UnpairViews> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    kernel.walk([](PairOp pair) { unpair(pair); });
    kernel.walk([](InputOp input) {
      array::rootOf(input.getShadow()).getDefiningOp()->setAttr(array::optionalMark, UnitAttr::get(input.getContext()));
    });
  }
};

} // namespace
} // namespace kernelc::grad
