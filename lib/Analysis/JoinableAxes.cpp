#include "kernelc/Analysis/JoinableAxes.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc {
namespace {

/// Tries one number of axes. It ticks off the uses of their indices and extents that joining leaves as they are.
class Trial {
public:
  Trial(array::GridOp grid, unsigned count)
      : indices(ValueRange(grid.getBody()->getArguments()).take_back(count)),
        extents(grid.getUpper().take_back(count)) {}

  /// The end of the axes in an array, or 0 if it has none. Null if the array rules them out.
  std::optional<unsigned> add(array::ShapedOp array) {
    ValueRange own = array.getExtents();
    unsigned first = llvm::find(own, extents.front()) - own.begin(), count = extents.size();
    if (first == own.size())
      return 0;
    auto keepsShape = [&](Operation *user) {
      if (auto extent = dyn_cast<array::ExtentOp>(user))
        return extent.getAxis() - first >= count || extent.getResult() == extents[extent.getAxis() - first];
      auto access = dyn_cast<array::AccessOpInterface>(user);
      accesses += bool(access);
      return access ? llvm::equal(access.getIndices().slice(first, count), indices)
                    : user == array || isa<array::AddressOfOp, array::PresentOp>(user);
    };
    if (array.getTexelRank() || !llvm::equal(own.drop_front(first).take_front(count), extents) ||
        !llvm::all_of(array.getSource().getUsers(), keepsShape) || !llvm::all_of(array->getUsers(), keepsShape))
      return std::nullopt;
    ++arrays;
    return first + count;
  }

  bool haveNoOtherUse() const {
    return llvm::all_of(indices, [&](Value index) { return index.hasNUses(accesses); }) &&
           llvm::all_of(extents, [&](Value extent) {
             return extent.getDefiningOp<array::ExtentOp>() && extent.hasNUses(arrays + 1);
           });
  }

private:
  ValueRange indices;
  ValueRange extents;
  unsigned arrays = 0;
  unsigned accesses = 0;
};

} // namespace

JoinableAxes findJoinableAxes(array::KernelOp kernel, ArrayRef<array::ShapedOp> arrays) {
  array::GridOp grid = kernel.getGrid();
  // Native code may see which points share a block.
  if (kernel.getBlock())
    return {};
  for (unsigned count = grid.getLower().size(); count >= 2; --count) {
    Trial trial(grid, count);
    JoinableAxes axes{count, {}};
    for (array::ShapedOp array : arrays)
      if (std::optional<unsigned> end = trial.add(array))
        axes.ends.push_back(*end);
    auto isZero = [](Value lower) { return matchPattern(lower, m_Zero()); };
    if (axes.ends.size() == arrays.size() && trial.haveNoOtherUse() &&
        llvm::all_of(grid.getLower().take_back(count), isZero))
      return axes;
  }
  return {};
}

} // namespace kernelc
