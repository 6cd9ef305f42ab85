/// The built-in functions.
#pragma once

#include "Checker.h"

namespace kernelc::sema {

bool isBuiltinFunction(llvm::StringRef name);

/// The arguments of `call` are yet to be checked.
const Expr *callBuiltin(Checker &checker, CallSyntax call);

} // namespace kernelc::sema
