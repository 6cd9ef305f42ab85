/// From syntax trees to a typed tree.
#pragma once

#include "kernelc/Interface/HeaderItems.h"
#include "kernelc/Sema/Tree.h"
#include "kernelc/Syntax/Program.h"

namespace kernelc::sema {

/// The name of the file that holds the built-ins which are written in the language itself.
constexpr llvm::StringLiteral builtinsFileName = "<builtins>";

/// Returns null if there has been an error, here or before. `program` and `headers` must outlive the result.
std::unique_ptr<Module> check(const syntax::Program &program, const HeaderItems &headers,
                              DiagnosticEngine &diagnostics);

/// What the module shows its users.
ModuleInterface describe(const Module &module);

} // namespace kernelc::sema
