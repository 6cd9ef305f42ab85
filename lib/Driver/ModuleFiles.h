/// The last stages: from generated text to the files in the output folder.
#pragma once

#include "kernelc/Driver/Driver.h"
#include "kernelc/Emit/Host/HostFiles.h"
#include "kernelc/Native/NativeCode.h"
#include "kernelc/Toolchain/CudaCompiler.h"

#include "llvm/Support/Error.h"

namespace kernelc {

/// `inputs` are the files that the front end read.
llvm::Error buildModuleFiles(const CompiledModule &module, const NativeSource &cpuNative, const CudaSource &cuda,
                             llvm::ArrayRef<std::string> inputs, const DriverOptions &options);

} // namespace kernelc
