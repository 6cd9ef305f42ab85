/// The whole front end in one call: from a `.kc` file to IR.
#pragma once

#include "kernelc/Interface/HeaderItems.h"
#include "kernelc/Sema/Tree.h"
#include "kernelc/Support/Diagnostics.h"
#include "kernelc/Syntax/Program.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <optional>
#include <string>
#include <vector>

namespace kernelc {

struct FrontendOptions {
  /// As the user gave it; messages and locations repeat it.
  std::string path;
  std::vector<std::string> includeDirs;
  /// `NAME=VALUE`, as after `-D`. Of several for one name, the last counts.
  std::vector<std::string> defines;
};

struct FrontendResult {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// Complete but for the module's name, which the caller chooses.
  ModuleInterface interface;
  /// The typed tree points into the program and its headers.
  syntax::Program program;
  HeaderItems headers;
  std::unique_ptr<sema::Module> checked;
};

/// Loads the dialects that it needs into `context`. Returns nothing if, and only if, it reported an error.
std::optional<FrontendResult> runFrontend(const FrontendOptions &options, mlir::MLIRContext &context,
                                          DiagnosticEngine &diagnostics);

} // namespace kernelc
