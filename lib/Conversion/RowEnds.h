/// Keeps what a stencil does at the ends of its rows from holding up a GPU's caches, which shows where rows are short.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// A stencil that leaves its border alone writes only part of a sector there. The cache then has to read the rest, and
/// other stores wait. So the point at the edge fetches its sector along with its loads.
void prefetchStoreEdges(array::GridOp grid);

/// What remains of a gathered gradient reads its seed at the border, while the next warp zeroes the same line. A store
/// that meets a load under way stalls the first cache, so those loads pass it by.
void readStraysPastCache(array::GridOp grid);

} // namespace kernelc
