#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Dialect/HashMap/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::hashmap {

#define GEN_PASS_DEF_CLASSIFYMAPS
#include "kernelc/Dialect/HashMap/Transforms/Passes.h.inc"

namespace {

struct ClassifyMaps : impl::ClassifyMapsBase<ClassifyMaps> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    MemoryUse memory(kernel);
    // In the general variant, any two maps may be the same one.
    auto identify = [&](MapOpInterface op) { return kernel.getFast() ? &memory.of(op.getView()) : nullptr; };
    DenseMap<const MemoryUse::Memory *, Use> uses;
    kernel.walk([&](MapOpInterface op) {
      Use own = isa<EraseOp, ResetOp>(op)           ? Use::Erasing
                : memory.of(op.getView()).isWritten ? Use::Inserting
                                                    : Use::Reading;
      Use &use = uses[identify(op)];
      use = std::max(use, own);
    });
    kernel.walk([&](MapOpInterface op) {
      op.setUse(uses.lookup(identify(op)));
      if (kernel.getFast() && op.getUse() == Use::Erasing && isa<InsertOp, AssignOp, AddOp, ReplaceOp>(op))
        emitRemark(op.getLoc(), "this takes a lock, since the kernel also erases from the map");
    });
  }
};

} // namespace
} // namespace kernelc::hashmap
