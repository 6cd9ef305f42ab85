#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_COPYASYNCHRONOUSLY
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

struct CopyAsynchronously : impl::CopyAsynchronouslyBase<CopyAsynchronously> {
  void runOnOperation() override {
    getOperation().walk([](WideStoreOp store) {
      auto shared = store.getBase().getDefiningOp<SharedOp>();
      auto load = store.getValues().front().getDefiningOp<WideLoadOp>();
      if (!shared || !shared.getStaged() || !load || !load.getInvariant() ||
          !llvm::equal(load.getValues(), store.getValues()) ||
          int64_t(load.getNumResults()) * array::byteSize(load.getScalarType()) != wideBytes)
        return;
      OpBuilder builder(store);
      CopyAsyncOp::create(builder, store.getLoc(), load.getScalarType(), shared, store.getOffset(), load.getBase(),
                          load.getOffset());
      store.erase();
    });
  }
};

} // namespace
} // namespace kernelc::machine
