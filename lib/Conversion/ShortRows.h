/// A leaner copy of a CPU kernel, for grids with short rows.
///
/// Cutting such a row at its borders, and finding where it is aligned, would take as long as its few registers of
/// points.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Puts a copy and the grid into the sides of a branch, and gives the copy. Null if masks would cost the body too much.
array::GridOp copyForShortRows(array::GridOp grid, unsigned registerBits);

/// The same for that copy, if it is a stencil. A small grid needs no prefetches, and may run down its columns, so that
/// masks are made once for each plane.
array::GridOp copyForSmallGrids(array::GridOp grid, unsigned registerBits);

} // namespace kernelc
