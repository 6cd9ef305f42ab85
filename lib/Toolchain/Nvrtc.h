/// The one place that calls NVRTC, and so the one that differs in a build without the CUDA Toolkit.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace kernelc {

struct DeviceCode {
  std::string ptx;
  std::string cubin;
};

llvm::Expected<DeviceCode> runNvrtc(llvm::StringRef source, llvm::StringRef fileName, unsigned arch);

/// Where the toolkit's headers lie, the main folder first.
std::vector<std::string> cudaIncludeDirs();

std::string fatbinaryPath();

} // namespace kernelc
