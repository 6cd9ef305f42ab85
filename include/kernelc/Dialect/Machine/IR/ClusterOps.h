/// The ops of the machine dialect for clusters that slice a loop.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/ClusterOps.h.inc"

namespace kernelc::machine {

/// On a kernel and its function: a cluster along z runs one program, with a slice of its loop for each block.
constexpr llvm::StringLiteral slicedMark = "machine.sliced";

} // namespace kernelc::machine
