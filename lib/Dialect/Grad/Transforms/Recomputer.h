/// Computes the ordinary values of linearised code again, without its effects.
#pragma once

#include "Slice.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace kernelc::grad {

class Recomputer {
public:
  Recomputer(mlir::ImplicitLocOpBuilder &builder, mlir::IRMapping &primals) : builder(builder), primals(primals) {}

  /// Emits an op that `slice` holds. Of a branch or a loop that is only what the code after it needs: its results and
  /// its writes to local arrays, and with `withReplays` the replays of its native calls.
  void emitForLaterUse(mlir::Operation *op, const Slice &slice, bool withReplays);

  /// Emits the ops of a block that `slice` holds.
  void emit(mlir::Block &block, const Slice &slice);

  /// Runs a loop for its condition alone, and returns how often that held.
  mlir::Value countTrips(mlir::scf::WhileOp loop, const Slice &slice);

  llvm::SmallVector<mlir::Value> lookUp(mlir::ValueRange values) const;

private:
  void emit(mlir::Operation *op, const Slice &slice);
  void emitIf(mlir::scf::IfOp branch, const Slice &slice);
  void emitFor(mlir::scf::ForOp loop, const Slice &slice);
  mlir::scf::WhileOp emitWhile(mlir::scf::WhileOp loop, const Slice &slice, bool withCounter);
  void bind(mlir::ValueRange originals, mlir::ValueRange replacements);

  mlir::ImplicitLocOpBuilder &builder;
  mlir::IRMapping &primals;
};

/// Whether the op is a native call whose replay has code, which the backward pass runs whether or not it needs a
/// result.
bool hasReplayToRun(mlir::Operation *op);

/// The values at the positions that `chosen` have among a block's arguments or an op's results, less `skipped`.
llvm::SmallVector<mlir::Value> atPositionsOf(mlir::ValueRange chosen, mlir::ValueRange values, unsigned skipped = 0);

} // namespace kernelc::grad
