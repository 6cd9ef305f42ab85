/// Small questions about the structure of code that several passes ask.
#pragma once

#include "kernelc/Dialect/Grad/IR/GradOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::grad {

/// On the op that makes a buffer which must not be absent.
constexpr llvm::StringLiteral requiredMark = "grad.required";

inline bool isTangent(mlir::Value value) { return llvm::isa<TangentType>(value.getType()); }
inline bool isView(mlir::Value value) { return llvm::isa<array::ViewType>(value.getType()); }
/// The ops whose regions are differentiated in place.
inline bool isControlFlow(mlir::Operation *op) {
  return llvm::isa<mlir::scf::IfOp, mlir::scf::ForOp, mlir::scf::WhileOp, tile::EachOp>(op);
}
bool isLocal(mlir::Value view);

/// The ops that use a view or any view derived from it, apart from those that derive them.
llvm::SmallVector<mlir::OpOperand *> usesThroughViews(mlir::Value view);

/// Of the use of a view by an access, a matrix product or a native call. An add reads nothing that the program can see.
bool reads(mlir::OpOperand &use);
bool writes(mlir::OpOperand &use);

/// Whether one grid point may run `later` after `earlier`.
bool mayFollow(mlir::Operation *earlier, mlir::Operation *later);

/// The block arguments and results of a branch or loop that an operand of it, or of its terminators, becomes.
llvm::SmallVector<mlir::Value, 2> destinationsOf(mlir::OpOperand &operand);
/// The reverse, for one such block argument or result; empty for any other value.
llvm::SmallVector<mlir::Value, 2> sourcesOf(mlir::Value value);

array::NativeOp calleeOf(array::NativeCallOp call);

/// `f` and `f_record` for `f_grad`.
inline llvm::StringRef primalNameOf(array::KernelOp backward) { return backward.getSymName().rsplit('_').first; }
inline std::string recordNameOf(array::KernelOp backward) { return (primalNameOf(backward) + "_record").str(); }

/// Replaces the op by the code of its first region.
void inlinePrimal(CustomOp custom);

} // namespace kernelc::grad
