/// Runs several trips of a loop over grid points as one. Each op is copied once for every point before the next op is,
/// and what is the same for all only once.
#pragma once

#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Whether a branch is there only for adds that few points make.
bool isRare(mlir::scf::IfOp branch);

/// `spacing` is how far apart the points lie along their row, if that is a constant.
void jamBody(IndexBuilder &builder, mlir::scf::ForOp loop, mlir::ValueRange indices, std::optional<int64_t> spacing);

/// For the rows of a brick: each row's ops follow those of the row before, so that fewer values are alive at once.
void copyRowByRow(IndexBuilder &builder, mlir::scf::ForOp loop, mlir::ValueRange indices);

/// For neighbours, where `guard` is all the work of `loop`. Unless every point takes its first side, they run one after
/// another.
void jamGuardedBody(IndexBuilder &builder, mlir::scf::ForOp loop, mlir::ValueRange indices, mlir::scf::IfOp guard);

} // namespace kernelc::machine
