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
/// On a kernel and its function: the `spans` of a `kc_cuda_entry`, field by field. For an edge's slot, the kernel has
/// the number of an argument, or -1, and one of its axes.
constexpr llvm::StringLiteral joinedMark = "machine.joined";
/// The same for its `cuts`.
constexpr llvm::StringLiteral cutsMark = "machine.cuts";
/// On a kernel and its function: the `sums` of a `kc_cuda_entry`.
constexpr llvm::StringLiteral sumsMark = "machine.sums";

} // namespace kernelc::machine
