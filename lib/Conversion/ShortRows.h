/// Leaner copies of a CPU kernel, for grids with short rows.
///
/// Cutting such a row at its borders, and finding where it is aligned, would take as long as its few registers of
/// points.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

struct ShortRowCopies {
  /// For rows that hardly fill a register, and for the smallest stencils: masked steps down the columns.
  array::GridOp narrow;
  /// For the other short rows: whole steps, with the tests and clamps marked that only the first or the last needs.
  array::GridOp whole;
};

/// Puts the copies and the grid into the sides of branches. None if the body is large, or needs its rows cut.
std::optional<ShortRowCopies> copyForShortRows(array::GridOp grid, unsigned registerBits);

} // namespace kernelc
