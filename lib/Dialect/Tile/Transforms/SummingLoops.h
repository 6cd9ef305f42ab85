/// The loops of a tile program that do nothing but add up products.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

/// The tiles that the loop's products add to. None unless those adds are all that one trip leaves to the next.
llvm::SetVector<array::LocalOp> findSums(mlir::scf::ForOp loop);

/// The first loop with products, if it has such sums and nothing before it has effects. It may end a test of its
/// bounds.
mlir::scf::ForOp findSummingLoop(mlir::Block &program);

/// Moves all that follows the loop, or that test, under a condition.
void guardRestAfter(mlir::scf::ForOp loop, mlir::Value condition);

} // namespace kernelc::tile
