/// What a module's items are called in C, where many of the language's ordinary names are not available.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"
#include "kernelc/Support/Diagnostics.h"

namespace kernelc {

/// Each list runs parallel to its list in the `ModuleInterface`.
struct CNames {
  struct Struct {
    std::string type;
    std::string layoutAssertion;
    std::vector<std::string> fields;
  };
  struct Kernel {
    std::string launcher;
    std::string stream;
    std::vector<std::string> parameters;
    /// Of a record kernel: the function that gives the size of the residuals, and its last parameter.
    std::string residualBytes;
    std::string bytes;
  };

  std::string module;
  std::string load;
  std::string moduleInfo;
  std::vector<Struct> structs;
  std::vector<std::string> globals;
  std::vector<Kernel> kernels;
};

/// A launcher is always `MODULE_kernel`, and it is an error if that is not free. Any other name that is not free gets
/// underscores appended.
std::optional<CNames> chooseCNames(llvm::StringRef moduleName, const ModuleInterface &module,
                                   DiagnosticEngine &diagnostics);

bool isCIdentifier(llvm::StringRef text);

/// `fast-count v2` becomes `fast_count_v2`.
std::string toCIdentifier(llvm::StringRef text);

} // namespace kernelc
