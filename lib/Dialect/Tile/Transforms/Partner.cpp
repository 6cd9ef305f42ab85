#include "Partner.h"

#include "OtherPrograms.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"

using namespace mlir;

namespace kernelc::tile {

std::optional<Partner> findPartner(TileBuilder &builder, scf::ForOp loop, ArrayRef<Values> corners) {
  auto grid = dyn_cast<array::GridOp>(loop->getParentOp());
  if (!grid || grid.getLower().empty() || contains<array::CheckOp, array::NativeCallOp>(grid))
    return std::nullopt;
  ValueRange indices = grid.getBody()->getArguments();
  auto canCompare = [&](ValueRange values) { return areKnownOfOthers(values, grid); };
  Values bounds = {loop.getLowerBound(), loop.getUpperBound()};
  auto inputs = llvm::map_to_vector(corners, [&](const Values &corner) { return inputsOf(corner, loop); });
  if (!canCompare(bounds) || llvm::none_of(inputs, canCompare))
    return std::nullopt;

  // A fast variant has fewer than 2^31 points along each axis.
  Value own = indices.back(), lower = grid.getLower().back();
  auto fromStart = [&](Value index) { return builder.cast(builder.subtract(index, lower), builder.getI32Type()); };
  Value other = arith::XOrIOp::create(builder, fromStart(own), builder.index(1));
  Value exists = builder.both(machine::BulkIsPairedOp::create(builder, builder.getI1Type()),
                              builder.compare(arith::CmpIPredicate::slt, other, fromStart(grid.getUpper().back())));
  auto compareWindows = [&] {
    IRMapping theirs;
    theirs.map(own, builder.add(builder.cast(other, own.getType()), lower));
    theirs.map(indices.drop_back(), indices.drop_back());
    auto andAgreeOn = [&](Value condition, ValueRange values) {
      for (Value value : values)
        condition = builder.both(
            condition, builder.compare(arith::CmpIPredicate::eq, value, cloneSlice(builder, value, grid, theirs)));
      return condition;
    };
    Value hasSameTrips = andAgreeOn(builder.constant(1, builder.getI1Type()), bounds);
    return llvm::map_to_vector(llvm::make_filter_range(inputs, canCompare),
                               [&](const Values &values) { return andAgreeOn(hasSameTrips, values); });
  };
  Value no = builder.constant(0, builder.getI1Type());
  Values answers =
      builder.branch(exists, compareWindows, [&] { return Values(llvm::count_if(inputs, canCompare), no); });

  Partner partner{no, {}, builder.both(other, builder.index(1))};
  for (const Value *answer = answers.begin(); const Values &values : inputs) {
    Value shares = canCompare(values) ? builder.named(*answer++, "shares_window") : nullptr;
    partner.sharesWindow.push_back(shares);
    partner.isInStep = shares ? builder.either(shares, partner.isInStep) : partner.isInStep;
  }
  grid->getParentOp()->setAttr(machine::pairedMark, builder.getUnitAttr());
  return partner;
}

} // namespace kernelc::tile
