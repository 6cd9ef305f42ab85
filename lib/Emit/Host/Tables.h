/// The constant tables through which a module describes itself to the runtime; see `kernelc/abi.h`.
#pragma once

#include "kernelc/Emit/Host/HostFiles.h"

namespace kernelc {

/// Defines `moduleInfo` and `kernels`, in the order of the interface's kernels, among other names.
std::string emitTables(const CompiledModule &module);

/// The entry's best block, or the one that the user pinned.
inline std::array<unsigned, 3> blockOf(const KernelInterface &kernel, const CudaEntry &entry) {
  return kernel.block ? std::array{*kernel.block, 1U, 1U} : entry.block;
}

inline bool isPinned(const KernelInterface &kernel, const CudaEntry &entry) {
  return kernel.block || entry.threadsPerPoint;
}

} // namespace kernelc
