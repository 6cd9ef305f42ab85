/// Passing values out of a branch.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc {

/// Replaces a branch by one with further results, which both of its sides have yet to yield.
inline mlir::scf::IfOp withMoreResults(mlir::scf::IfOp branch, mlir::TypeRange more) {
  mlir::ImplicitLocOpBuilder builder(branch.getLoc(), branch);
  llvm::SmallVector<mlir::Type> types(branch.getResultTypes());
  llvm::append_range(types, more);
  auto wider =
      mlir::scf::IfOp::create(builder, types, branch.getCondition(), /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [side, original] : llvm::zip(wider->getRegions(), branch->getRegions()))
    side.takeBody(original);
  if (wider.getElseRegion().empty()) {
    builder.createBlock(&wider.getElseRegion());
    mlir::scf::YieldOp::create(builder);
  }
  branch.replaceAllUsesWith(wider.getResults().drop_back(more.size()));
  branch.erase();
  return wider;
}

/// Moves ops that need nothing of each other into a branch at the builder's place. If it is not taken, they give zeros.
inline void runOrGiveZeros(mlir::ImplicitLocOpBuilder &builder, mlir::Value condition,
                           llvm::ArrayRef<mlir::Operation *> ops) {
  llvm::SmallVector<mlir::Value> results;
  for (mlir::Operation *op : ops)
    llvm::append_range(results, op->getResults());
  auto branch = mlir::scf::IfOp::create(builder, mlir::ValueRange(results).getTypes(), condition, /*addThenBlock=*/true,
                                        /*addElseBlock=*/true);
  for (auto [result, chosen] : llvm::zip(results, branch.getResults()))
    result.replaceAllUsesWith(chosen);
  for (mlir::Operation *op : ops)
    op->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  builder.setInsertionPointToEnd(branch.thenBlock());
  mlir::scf::YieldOp::create(builder, results);
  builder.setInsertionPointToEnd(branch.elseBlock());
  for (mlir::Value &result : results)
    result = mlir::arith::ConstantOp::create(builder, builder.getZeroAttr(result.getType()));
  mlir::scf::YieldOp::create(builder, results);
}

} // namespace kernelc
