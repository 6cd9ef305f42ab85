/// A compiled module, loaded into this process.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"

#include <kernelc/abi.h>

namespace kernelc::run {

struct Program {
  ModuleInterface interface;
  const kc_module_info *info = nullptr;
  kc_stream *stream = nullptr;

  /// `kernel` is one of those in `interface`.
  const kc_kernel_info &infoOf(const KernelInterface &kernel) const {
    return info->kernels[&kernel - interface.kernels.data()];
  }
};

} // namespace kernelc::run
