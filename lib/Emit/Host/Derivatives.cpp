#include "Derivatives.h"

#include <algorithm>

namespace kernelc {

size_t kernelNumber(const ModuleInterface &module, const std::string &name) {
  return std::ranges::find(module.kernels, name, &KernelInterface::name) - module.kernels.begin();
}

std::optional<size_t> derivativeNumber(const ModuleInterface &module, const KernelInterface &primal,
                                       KernelInterface::Role role) {
  for (auto [number, kernel] : llvm::enumerate(module.kernels))
    if (kernel.role == role && kernel.primal == primal.name)
      return number;
  return std::nullopt;
}

const GeneratedKernel &codeOf(const KernelInterface &kernel, const GeneratedCode &code) {
  bool usesPrimal = kernel.role == KernelInterface::Role::Record && !code.kernels.contains(kernel.name);
  return code.kernels.at(usesPrimal ? kernel.primal : kernel.name);
}

} // namespace kernelc
