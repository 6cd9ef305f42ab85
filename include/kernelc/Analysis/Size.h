/// How much code there is, and how much work it does.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc {

/// The ops in `op`, itself included.
int64_t sizeOf(mlir::Operation *op);

/// Whether an op of one of the types is nested in `op`.
template <typename... Ops>
bool contains(mlir::Operation *op) {
  auto visit = [&](mlir::Operation *nested) {
    return nested != op && llvm::isa<Ops...>(nested) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

inline bool containsLoop(mlir::Operation *op) { return contains<mlir::scf::ForOp, mlir::scf::WhileOp>(op); }

/// Whether it is arithmetic that a GPU does by a long sequence with a branch for rare operands.
bool hasSlowPath(mlir::Operation *op);
/// Unrolling around such arithmetic takes long to compile, and overlaps little.
bool containsSlowPath(mlir::Operation *op);

/// Of a loop from one constant to another in steps of one.
std::optional<int64_t> constantTrips(mlir::scf::ForOp loop);

/// Roughly the scalar operations of one run of `op`, up to 2^30.
int64_t costOf(mlir::Operation *op);

} // namespace kernelc
