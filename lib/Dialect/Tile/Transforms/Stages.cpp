#include "Stages.h"

#include "Feeds.h"
#include "Operands.h"
#include "Products.h"
#include "TripLengths.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"

using namespace mlir;

namespace kernelc::tile {

bool isPart(scf::ForOp loop) { return loop->getParentOfType<array::KernelOp>()->hasAttr(machine::partsMark); }

int64_t countMultiplications(ArrayRef<ProductOp> products) {
  return llvm::sum_of(llvm::map_range(products, [](ProductOp product) {
    return llvm::product_of(matrixShapeOf(product.getLhs())) * matrixShapeOf(product.getSums()).back();
  }));
}

int64_t usualStagesOf(scf::ForOp loop) {
  Placement placement(loop->getParentOfType<array::KernelOp>());
  SmallVector<Feed> feeds = findFeeds(loop);
  SmallVector<ProductOp> inFlight = findProductsInFlight(loop, feeds, placement);
  if (inFlight.empty())
    return usualStages;
  int64_t merged = countTripsToMerge(findResizableProduct(loop, feeds, inFlight));
  if (isPart(loop))
    return countMultiplications(inFlight) * merged <= maxBriefTrip ? usualStagesOfBriefTrips : usualStagesOfPart;
  int64_t elements = 0;
  for (Feed feed : feeds)
    elements += llvm::product_of(feed.tile.getShape()) * merged;
  // A second block on the multiprocessor gains more than a longer lead.
  auto fitTwice = [&](int64_t stages) { return 2 * stages * elements * halfBytes <= maxHopperSharedBytes; };
  return fitTwice(usualStages) && !fitTwice(usualStagesInFlight) ? usualStages : usualStagesInFlight;
}

} // namespace kernelc::tile
