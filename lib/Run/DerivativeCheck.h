/// `--check-grad`.
#pragma once

#include "Call.h"

namespace kernelc::run {

/// Compares the kernel's gradient and its forward derivative, whichever it has, with finite differences at `arguments`.
/// Prints a line for each parameter that passes. Each one that does not is an error.
llvm::Error checkDerivatives(const Program &program, const KernelInterface &kernel,
                             const std::vector<HostArray> &arguments, llvm::raw_ostream &out);

} // namespace kernelc::run
