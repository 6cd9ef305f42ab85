/// One run of the compiler: from a source file and options to output files, or to printed text.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"
#include "kernelc/Interface/Targets.h"
#include "kernelc/Support/Diagnostics.h"

namespace kernelc {

/// What a run ends with. Only `Files` writes any; the others print their stage, or nothing.
enum class Goal : uint8_t { SyntaxOnly, Ir, Mlir, Cuda, Cpp, Ptx, Files };

struct DriverOptions {
  std::string input;
  std::vector<std::string> includeDirs;
  /// `NAME=VALUE`.
  std::vector<std::string> defines;
  /// A C identifier: the prefix of files and symbols.
  std::string name;
  Targets targets;
  bool unchecked = false;
  bool debugInfo = false;
  bool remarks = false;

  Goal goal = Goal::Files;
  std::string outputDir = ".";
  /// Empty for none.
  std::string depfile;
  bool shared = false;
  /// Where libkernelc_rt.so is, for `shared`.
  std::string runtimePath;
};

/// Returns false if, and only if, it reported an error. Otherwise it fills in `interface`, if there is one.
bool runDriver(const DriverOptions &options, DiagnosticEngine &diagnostics, llvm::raw_ostream &out,
               ModuleInterface *interface = nullptr);

} // namespace kernelc
