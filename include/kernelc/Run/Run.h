/// `kernelc run`: compiles a file, and runs one of its kernels on arguments from the command line.
#pragma once

#include "kernelc/Driver/Driver.h"

namespace kernelc {

/// `name=value`, as it was typed.
struct Assignment {
  std::string name;
  std::string value;
};

struct RunOptions {
  /// Of its targets, only that of the device is compiled.
  DriverOptions driver;
  std::string kernel;
  /// Of parameters and extents.
  std::vector<Assignment> arguments;
  /// A `mut` parameter, and the file that it goes to.
  std::vector<Assignment> saves;
  /// As `kc_stream_create` takes it.
  std::string device = "auto";
  bool bench = false;
  bool checkGrad = false;
};

/// Returns false if, and only if, it reported an error.
bool runKernel(const RunOptions &options, DiagnosticEngine &diagnostics, llvm::raw_ostream &out);

} // namespace kernelc
