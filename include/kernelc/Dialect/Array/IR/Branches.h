/// Passing more values out of a branch.
#pragma once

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

} // namespace kernelc
