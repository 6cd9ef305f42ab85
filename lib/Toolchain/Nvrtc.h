/// The one place that reaches NVRTC, and so the one that differs in a build without the CUDA Toolkit.
#pragma once

#include "kernelc/Toolchain/CudaCompiler.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace kernelc {

/// The PTX for `target`, such as "compute_90". For "sm_90", NVRTC also assembles it, and so finds errors in `asm`.
llvm::Expected<std::string> runNvrtc(const CudaSource &source, const std::string &target);

/// Where the toolkit's headers lie, the main folder first.
std::vector<std::string> cudaIncludeDirs();

/// Of `ptxas` or `fatbinary`.
std::string cudaToolPath(const char *name);

} // namespace kernelc
