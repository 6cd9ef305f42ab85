/// The layouts that `wgmma` gives to the tiles of a Hopper variant.
///
/// Each warp has 16 rows of a product's sums, and each row is spread over four lanes. Unless there are more warpgroups
/// than blocks of 64 rows, a row therefore never leaves its warp. A column of one value for each row, such as a softmax
/// has, then stays in registers too, with a copy in each of the four lanes.
#pragma once

#include "LinearLayout.h"

namespace kernelc::tile {

constexpr int64_t warpgroupSize = 128;
constexpr int64_t warpgroupRows = 64;
/// The bits of a thread's number that tell apart the lanes of one row.
constexpr int64_t rowLanes = 3;

/// None if `wgmma` cannot give sums of this shape on so many threads.
std::optional<LinearLayout> warpgroupLayout(llvm::ArrayRef<int64_t> shape, int64_t threads);

class WarpgroupLayouts {
public:
  /// Has none unless the kernel is a Hopper variant.
  explicit WarpgroupLayouts(array::KernelOp kernel);

  /// Null unless the shape is that of such sums or of their column. Of a column's copies it names the first.
  const LinearLayout *of(llvm::ArrayRef<int64_t> shape) const;
  bool isColumn(llvm::ArrayRef<int64_t> shape) const { return of(shape) && shape[1] == 1; }
  /// Whether the shape is that of sums whose rows each stay in one warp.
  bool keepsRows(llvm::ArrayRef<int64_t> shape) const;
  /// Whether a step over such sums reads or updates a column, at the row that it is at.
  bool isToOwnRow(mlir::Operation *user, array::LocalOp column) const;

private:
  bool canCopyColumns(array::KernelOp kernel, llvm::ArrayRef<int64_t> shape) const;

  llvm::SmallVector<LinearLayout> layouts;
};

} // namespace kernelc::tile
