/// The array dialect: its types and ops.
#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "kernelc/Dialect/Array/IR/ArrayDialect.h.inc"
#include "kernelc/Dialect/Array/IR/ArrayEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "kernelc/Dialect/Array/IR/ArrayTypes.h.inc"

namespace kernelc::array {

/// On the op that makes a view which may be absent: every access to it stands under `array.present`.
constexpr llvm::StringLiteral optionalMark = "array.optional";

/// On a kernel whose variants must all round alike, since a backward pass has to take the branches that it took.
constexpr llvm::StringLiteral roundsAlikeMark = "array.rounds_alike";

/// The bytes that a scalar takes in memory.
int64_t byteSize(mlir::Type scalar);

mlir::LogicalResult verifyAccess(mlir::Operation *op);

} // namespace kernelc::array

#include "kernelc/Dialect/Array/IR/ArrayInterfaces.h.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Array/IR/ArrayOps.h.inc"
