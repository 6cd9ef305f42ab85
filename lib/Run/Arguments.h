/// From the assignments on the command line to a kernel's arguments.
#pragma once

#include "HostArray.h"
#include "Program.h"
#include "kernelc/Run/Run.h"

namespace kernelc::run {

/// One for each parameter. The `mut` arrays that were not given are zeros.
llvm::Expected<std::vector<HostArray>> makeArguments(const Program &program, const KernelInterface &kernel,
                                                     const std::vector<Assignment> &assignments);

} // namespace kernelc::run
