#include "OtherPrograms.h"

using namespace mlir;

namespace kernelc::tile {

/// The values, and all that they follow from as far back as the first outside `scope`.
static SetVector<Value> partsOf(ValueRange values, Operation *scope) {
  SetVector<Value> parts(llvm::from_range, llvm::make_filter_range(values, [](Value value) { return bool(value); }));
  for (size_t next = 0; next < parts.size(); ++next)
    if (Operation *op = parts[next].getDefiningOp(); op && !isDefinedOutside(parts[next], scope))
      parts.insert_range(op->getOperands());
  return parts;
}

Values inputsOf(ValueRange values, scf::ForOp loop) {
  return Values(
      llvm::filter_to_vector(partsOf(values, loop), [&](Value part) { return isDefinedOutside(part, loop); }));
}

bool areKnownOfOthers(ValueRange integers, array::GridOp grid) {
  auto isKnown = [&](Value part) {
    Operation *op = part.getDefiningOp();
    return !op || isDefinedOutside(part, grid) || (op->getNumRegions() == 0 && isMemoryEffectFree(op));
  };
  return llvm::all_of(partsOf(integers, grid), isKnown) &&
         llvm::all_of(integers.getTypes(), llvm::IsaPred<IntegerType>);
}

bool areTheSameInAll(ValueRange integers, array::GridOp grid) {
  auto isArgument = [&](Value part) { return isa<BlockArgument>(part) && !isDefinedOutside(part, grid); };
  return areKnownOfOthers(integers, grid) && llvm::none_of(partsOf(integers, grid), isArgument);
}

} // namespace kernelc::tile
