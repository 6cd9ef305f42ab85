/// How types, constants and text are spelled, the same in CUDA and C++.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

/// Integers are signed, and half floats are their bits.
std::string spellType(mlir::Type type);

/// A literal of exactly that type.
std::string spellConstant(mlir::TypedAttr constant);

/// The inside of a string literal that `printf` prints as `text`.
std::string spellFormatText(llvm::StringRef text);

/// The element type, name, size and contents of a global or table.
std::string spellStorage(array::StorageOp storage, llvm::StringRef name);

/// "_f16" or "_bf16" for the prelude's functions on those types, or else nothing.
llvm::StringRef halfSuffix(mlir::Type type);

} // namespace kernelc
