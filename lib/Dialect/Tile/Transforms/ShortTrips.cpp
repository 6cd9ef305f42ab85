#include "ShortTrips.h"

#include "BulkCopies.h"
#include "Operands.h"
#include "kernelc/Analysis/AffineForms.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

/// An operand's tile, and which of its axes is the inner one.
struct Factor {
  array::LocalOp tile;
  unsigned inner;
};

std::array<Factor, 2> factorsOf(ProductOp product) {
  return {{{product.getLhs().getDefiningOp<array::LocalOp>(), product->hasAttr(lhsTransposedMark) ? 0U : 1U},
           {product.getRhs().getDefiningOp<array::LocalOp>(), product->hasAttr(rhsTransposedMark) ? 1U : 0U}}};
}

bool walksFromStart(scf::ForOp loop, Factor factor, Operation *step) {
  std::optional<BulkWindow> window = findReadWindow(step, factor.tile);
  if (!window)
    return false;
  Values &corner = window->corner;
  Value along = std::exchange(corner[corner.size() - 2 + factor.inner], nullptr);
  AffineForms forms;
  Polynomial trip = forms.formOf(loop.getInductionVar()) - forms.formOf(loop.getLowerBound());
  return along && forms.formOf(along) == trip * factor.tile.getShape()[factor.inner] &&
         llvm::all_of(corner, [&](Value index) { return !index || areComputableOutside(index, loop); });
}

} // namespace

int64_t countTripsToMerge(scf::ForOp loop) {
  auto kernel = loop->getParentOfType<array::KernelOp>();
  SmallVector<Feed> feeds = findFeeds(loop);
  SmallVector<ProductOp> products = findProductsInFlight(loop, feeds, Placement(kernel));
  if (kernel->hasAttr(stagesMark) || products.size() != 1 || feeds.size() != 2 || loop.getNumResults() != 0 ||
      !canCopyInBulk(loop, feeds.size()))
    return 1;
  SmallPtrSet<Operation *, 8> known = {products.front()};
  std::array<Factor, 2> factors = factorsOf(products.front());
  for (Factor factor : factors) {
    const Feed *feed = llvm::find_if(feeds, [&](Feed other) { return other.tile == factor.tile; });
    if (feed == feeds.end() || !walksFromStart(loop, factor, feed->step))
      return 1;
    known.insert({factor.tile, feed->step});
  }
  auto isKnown = [&](Operation &op) { return known.contains(&op) || isMemoryEffectFree(&op); };
  return llvm::all_of(*loop.getBody(), isKnown)
             ? std::max<int64_t>(maxPanelWidth / factors[0].tile.getShape()[factors[0].inner], 1)
             : 1;
}

/// Where the trips do not come out even, the first starts before the arrays, and so with zeros.
void mergeTrips(scf::ForOp loop, int64_t count) {
  for (Factor factor : factorsOf(*loop.getOps<ProductOp>().begin()))
    factor.tile.setShape(
        withExtent(factor.tile.getShape(), factor.inner, factor.tile.getShape()[factor.inner] * count));

  TileBuilder builder(loop);
  Value counter = loop.getInductionVar(), lower = loop.getLowerBound();
  auto constant = [&](int64_t number) { return builder.constant(number, counter.getType()); };
  Value trips = builder.countRange(lower, loop.getUpperBound(), loop.getUnsignedCmp());
  Value early = builder.both(builder.createOrFold<arith::SubIOp>(constant(0), trips), constant(count - 1));
  Value first = builder.createOrFold<arith::SubIOp>(lower, early);
  loop.setLowerBound(constant(0));
  loop.setUpperBound(builder.add(builder.quotient(trips, constant(count)), builder.min(early, constant(1))));

  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  builder.setInsertionPointToStart(loop.getBody());
  Value given = arith::AddIOp::create(builder, first, arith::MulIOp::create(builder, counter, constant(count)));
  for (OpOperand *use : uses)
    use->set(given);
}

} // namespace kernelc::tile
