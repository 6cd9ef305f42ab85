/// NVRTC, ptxas and fatbinary: from CUDA text to code that the driver loads.
#pragma once

#include "kernelc/Toolchain/SnippetChecker.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace kernelc {

/// The architectures that this build can compile for, ascending, as in 80 for sm_80. None without the CUDA Toolkit.
std::vector<unsigned> supportedCudaArchs();

/// Why there are none, as the first half of a sentence.
std::string describeMissingToolkit();

/// Far quicker to ask, as it does not try to load NVRTC.
bool isCudaToolkitInstalled();

struct CudaSource {
  llvm::StringRef text;
  /// It appears in NVRTC's messages, and need not exist.
  std::string fileName;
  /// Such a source is compiled in one piece, since its kernels may share any C++ variable.
  bool hasNativeCode = false;
  /// Whether the code gets line tables. That takes one piece too, since each would number the files anew.
  bool lineInfo = false;
};

llvm::Expected<std::string> compileToPtx(const CudaSource &source, unsigned arch);

/// NVRTC's errors for the first of `archs` that has any, at the lines that `#line` gives them.
std::vector<SnippetError> checkCudaSyntax(llvm::StringRef source, llvm::ArrayRef<unsigned> archs);

/// Machine code for each of `archs` (ascending), and PTX for the first, which newer GPUs compile on loading.
/// Each of its threads calls `onIdleCore` on running out of work, so there is at least one call.
llvm::Expected<std::string> compileToFatbin(const CudaSource &source, llvm::ArrayRef<unsigned> archs,
                                            llvm::function_ref<void()> onIdleCore);

} // namespace kernelc
