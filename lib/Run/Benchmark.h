/// `--bench`.
#pragma once

#include "Call.h"

namespace kernelc::run {

/// Launches the kernel again and again, each time from `arguments`, and prints how long that takes.
llvm::Error benchmark(const Program &program, const KernelInterface &kernel, const std::vector<HostArray> &arguments,
                      llvm::raw_ostream &out);

} // namespace kernelc::run
