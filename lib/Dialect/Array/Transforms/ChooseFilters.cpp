#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_CHOOSEFILTERS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

struct ChooseFilters : impl::ChooseFiltersBase<ChooseFilters> {
  using ChooseFiltersBase::ChooseFiltersBase;

  void runOnOperation() override {
    if (!contains<SampleOp>(getOperation()))
      return;
    getOperation().walk([&](SampleOp sample) {
      if (hardware)
        sample.getExactMutable().clear();
      else
        sample.replaceAllUsesWith(sample.getExact());
    });
    getOperation().getGrid().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
        op->erase();
    });
  }
};

} // namespace
} // namespace kernelc::array
