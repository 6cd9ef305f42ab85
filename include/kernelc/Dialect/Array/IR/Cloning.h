/// Copying structured code.
#pragma once

#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace kernelc {

/// For an op that is to run in idle lanes or outside its branch, and so with operands that it was not written for.
inline void allowWrapping(mlir::Operation *op) {
  if (auto arithmetic = llvm::dyn_cast<mlir::arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(arithmetic.getIntegerOverflowAttrName(),
                mlir::arith::IntegerOverflowFlagsAttr::get(op->getContext(), mlir::arith::IntegerOverflowFlags::none));
}

/// Clones a block without its terminator, with `arguments` for its own, and returns what the terminator would be given.
inline llvm::SmallVector<mlir::Value> cloneBlock(mlir::OpBuilder &builder, mlir::Block &block,
                                                 mlir::ValueRange arguments) {
  mlir::IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (mlir::Operation &op : block.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](mlir::Value value) { return mapping.lookupOrDefault(value); });
}

/// Replaces a loop, whose step is one, by a copy of its body for each trip.
inline void unrollFully(mlir::scf::ForOp loop, int64_t trips) {
  mlir::OpBuilder builder(loop);
  llvm::SmallVector<mlir::Value> carried(loop.getInitArgs());
  for (int64_t trip = 0; trip < trips; ++trip) {
    mlir::Value distance = array::buildInteger(builder, loop.getLoc(), trip, loop.getLowerBound().getType());
    carried.insert(carried.begin(),
                   builder.createOrFold<mlir::arith::AddIOp>(loop.getLoc(), loop.getLowerBound(), distance));
    carried = cloneBlock(builder, *loop.getBody(), carried);
  }
  loop.replaceAllUsesWith(carried);
  loop.erase();
}

} // namespace kernelc
