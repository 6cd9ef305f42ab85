#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Views.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_SPECIALIZE
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

/// The back ends make several copies of a fast variant, which for a larger kernel would take minutes to compile.
constexpr int64_t maxSpecializedSize = 20'000;

bool cannotBeWrittenAsAnArgument(Value root) {
  auto storage = root.getDefiningOp<StorageViewOp>();
  return storage ? storage.lookUp().getBytes().has_value() : isa<FromAddressOp>(root.getDefiningOp());
}

void markInvariantLoads(KernelOp kernel) {
  MemoryUse memory(kernel);
  bool takesAddresses = contains<AddressOfOp>(kernel);
  kernel.walk([&](LoadOp load) {
    Value root = rootOf(load.getView());
    bool isSeparate = kernel.getFast() || (!takesAddresses && cannotBeWrittenAsAnArgument(root));
    load.setInvariant(isSeparate && !memory.of(root).isWritten && !root.getDefiningOp<LocalOp>());
  });
}

struct Specialize : impl::SpecializeBase<Specialize> {
  void runOnOperation() override {
    for (KernelOp general : llvm::to_vector(getOperation().getOps<KernelOp>())) {
      if (sizeOf(general) <= maxSpecializedSize) {
        auto fast = cast<KernelOp>(OpBuilder(general).clone(*general));
        fast.setSymName((general.getSymName() + ".fast").str());
        fast.setFast(true);
        markInvariantLoads(fast);
      } else {
        emitWarning(general.getLoc()) << "kernel '" << general.getUserName() << "' has more than " << maxSpecializedSize
                                      << " operations, so it is compiled without a fast variant";
      }
      markInvariantLoads(general);
    }
  }
};

} // namespace
} // namespace kernelc::array
