#include "HoistAdds.h"
#include "kernelc/Analysis/Ownership.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_CLASSIFYADDS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

StringRef describe(Sharing sharing) {
  switch (sharing) {
  case Sharing::Unknown:
    return "this update is atomic, since other grid points may share its element";
  case Sharing::Owned:
    return "this update is a plain add, since one grid point owns its element";
  case Sharing::Neighbours:
    return "this update is a reduction over neighbouring grid points, and then an atomic";
  case Sharing::Row:
    return "this update is a reduction along the last grid axis";
  case Sharing::Grid:
    return "this update is a reduction over the whole grid";
  }
  llvm_unreachable("unknown sharing");
}

struct ClassifyAdds : impl::ClassifyAddsBase<ClassifyAdds> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    // A tile program's own arrays count as owned for now, and are classified when it is mapped to a target.
    if (kernel->hasAttr(tile::programMark)) {
      Ownership ownership(kernel);
      kernel.walk([&](AccumulateOp add) { add.setSharing(ownership.sharingOf(add)); });
      return;
    }
    if (kernel.getFast())
      hoistAdds(kernel);
    Ownership ownership(kernel);
    kernel.walk([&](AccumulateOp add) {
      add.setSharing(ownership.sharingOf(add));
      if (kernel.getFast())
        emitRemark(add.getLoc(), describe(add.getSharing()));
    });
    if (kernel.getFast())
      return;
    kernel.walk([&](StoreOp store) {
      if (ownership.isCertainRace(store))
        emitWarning(store.getLoc(), "several grid points assign this element, so its value is unspecified; "
                                    "use '+=' or an atomic to combine their values");
    });
  }
};

} // namespace
} // namespace kernelc::array
