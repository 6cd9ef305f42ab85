/// How a module's kernels and their derivatives belong together.
#pragma once

#include "kernelc/Emit/Host/HostFiles.h"

namespace kernelc {

/// The place of a kernel in `ModuleInterface::kernels`.
size_t kernelNumber(const ModuleInterface &module, const std::string &name);

/// The same for a derivative of `primal`, if it has that one.
std::optional<size_t> derivativeNumber(const ModuleInterface &module, const KernelInterface &primal,
                                       KernelInterface::Role role);

/// A record kernel with nothing to record runs the code of its primal, whose slots are the first of its own.
const GeneratedKernel &codeOf(const KernelInterface &kernel, const GeneratedCode &code);

/// Whether the caller may leave out this array.
inline bool mayBeAbsent(const ParameterInterface &array, const ArrayUse &use) {
  return array.derivativeOf && (use.optional || !(use.touched || use.written));
}

} // namespace kernelc
