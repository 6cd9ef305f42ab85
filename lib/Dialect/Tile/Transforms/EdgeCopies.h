/// Copies between an array's edge and the shared memory of a product.
#pragma once

#include "EachDistributor.h"

namespace kernelc::tile {

/// If the step is such a copy, builds one thread's part of it and tells so. Neighbouring elements that all lie inside
/// the array, or all outside, go without the test, so that they can be combined. The step's last argument is ignored.
bool distributeEdgeCopy(TileBuilder &builder, EachOp each, const LinearLayout &layout, const Program &program);

/// The same for one piece of a step that is unrolled, given the arguments of its body for each element.
bool distributeEdgePiece(TileBuilder &builder, EachOp each, llvm::ArrayRef<Values> elements);

} // namespace kernelc::tile
