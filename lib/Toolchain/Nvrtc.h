/// The one place that calls NVRTC, and so the one that differs in a build without the CUDA Toolkit.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace kernelc {

struct DeviceCode {
  std::string ptx;
  std::string cubin;
};

llvm::Expected<DeviceCode> runNvrtc(llvm::StringRef source, llvm::StringRef fileName, unsigned arch);

} // namespace kernelc
