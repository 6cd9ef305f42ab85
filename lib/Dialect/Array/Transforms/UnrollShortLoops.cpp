#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_UNROLLSHORTLOOPS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxTrips = 16;
constexpr int64_t maxUnrolledSize = 600;

struct UnrollShortLoops : impl::UnrollShortLoopsBase<UnrollShortLoops> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      // Copies of a local array would each take their own stack.
      std::optional<int64_t> trips = constantTrips(loop);
      if (trips && *trips <= maxTrips && *trips * sizeOf(loop) <= maxUnrolledSize && !containsLoop(loop) &&
          !contains<LocalOp>(loop))
        unrollFully(loop, *trips);
    });
  }
};

} // namespace
} // namespace kernelc::array
