/// What a module's items are called in C, where many of the language's ordinary names are not available.
#pragma once

#include "kernelc/Interface/HeaderItems.h"
#include "kernelc/Support/Diagnostics.h"

namespace kernelc {

/// Each list runs parallel to its list in the `ModuleInterface`.
struct CNames {
  struct Struct {
    std::string type;
    std::string layoutAssertion;
    std::vector<std::string> fields;
    /// An imported struct is `Included` or `Incomplete` in the header, and a `StandIn` in the launchers.
    enum class Form : uint8_t { Own, Included, Incomplete, StandIn } form = Form::Own;
    std::string standIn;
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
  /// Of the imported headers.
  std::vector<std::string> includes;
  std::vector<Struct> structs;
  std::vector<std::string> globals;
  std::vector<Kernel> kernels;
};

/// A launcher is always `MODULE_kernel`, and it is an error if that is not free. Any other name that is not free gets
/// underscores appended.
std::optional<CNames> chooseCNames(llvm::StringRef moduleName, const ModuleInterface &module,
                                   const HeaderItems &imported, DiagnosticEngine &diagnostics);

bool isCIdentifier(llvm::StringRef text);

/// `fast-count v2` becomes `fast_count_v2`.
std::string toCIdentifier(llvm::StringRef text);

} // namespace kernelc
