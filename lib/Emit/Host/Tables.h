/// The constant tables through which a module describes itself to the runtime; see `kernelc/abi.h`.
#pragma once

#include "kernelc/Emit/Host/HostFiles.h"

namespace kernelc {

/// Defines `moduleInfo` and `kernels`, in the order of the interface's kernels, among other names.
std::string emitTables(const CompiledModule &module);

} // namespace kernelc
