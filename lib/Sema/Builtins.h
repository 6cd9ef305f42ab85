/// The built-in functions.
#pragma once

#include "Checker.h"

namespace kernelc::sema {

bool isBuiltinFunction(llvm::StringRef name);
/// Those for tiles among them.
std::vector<llvm::StringRef> builtinFunctionNames();
std::vector<llvm::StringRef> tileBuiltinNames();

/// Whether it is a function of scalars, which applies to each element of a tile.
bool isPerElementBuiltin(llvm::StringRef name);
bool isTileBuiltin(llvm::StringRef name);

/// These two check the arguments of `call`, unless it has `values`.
const Expr *callBuiltin(Checker &checker, CallSyntax call);
const Expr *callTileBuiltin(Checker &checker, CallSyntax call);

/// Reports an error unless `count` is in the range.
bool checkArgumentCount(Checker &checker, Use use, size_t count, unsigned least, unsigned most);
constexpr unsigned unboundedArguments = std::numeric_limits<unsigned>::max();

} // namespace kernelc::sema
