/// The ops of the machine dialect for how a launch on Hopper shares out tile programs.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/ClusterOps.h.inc"

namespace kernelc::machine {

/// On a kernel and its function: a cluster along z runs one program, with a slice of its loop for each block.
constexpr llvm::StringLiteral slicedMark = "machine.sliced";
/// On a kernel and its function: its grid's bounds are those of `machine.cluster_range`.
constexpr llvm::StringLiteral rangeMark = "machine.range";
/// On a kernel and its function: a block that has several programs starts the copies of each during the one before.
constexpr llvm::StringLiteral headStartMark = "machine.head_start";
/// On a kernel, beside the `partsMark`: the variant with the smallest parts.
constexpr llvm::StringLiteral fineMark = "machine.fine";
/// On a kernel and its function: the elements `given` and `taken` of a `kc_span`, along x and then y.
constexpr llvm::StringLiteral joinedMark = "machine.joined";
/// Beside that, for x and then y. On a kernel: the argument, or -1, and its axis at whose end the grid may stop. On its
/// function: the slot of that extent, or 0.
constexpr llvm::StringLiteral edgesMark = "machine.edges";
/// On a kernel, beside that: the columns of its tile, which are fewer than are best for a large grid.
constexpr llvm::StringLiteral narrowMark = "machine.narrow";
/// On a kernel and its function: the elements in the largest result of its products.
constexpr llvm::StringLiteral sumsMark = "machine.sums";

} // namespace kernelc::machine
