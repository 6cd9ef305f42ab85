/// NVRTC works on one thread, so a module is compiled in parts, and their PTX is joined.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

#include <string>
#include <vector>

namespace kernelc {

/// Generated CUDA without native code. It ends with an `extern "C"` block, in which the storage comes first, and a
/// blank line stands before each kernel and before the closing brace.
class CudaParts {
public:
  /// The cuts depend on the text alone, so that every machine gives the same code.
  explicit CudaParts(llvm::StringRef source);

  /// The numbers of the parts. In this order no long one is left to run alone at the end.
  llvm::SmallVector<size_t> longestFirst() const;
  /// The source without the kernels of the other parts.
  std::string sourceOf(size_t part) const { return (head + kernels[part] + tail).str(); }

private:
  llvm::StringRef head, tail;
  std::vector<llvm::StringRef> kernels;
};

/// One module, in which a variable that several parts declare alike exists once.
std::string joinPtx(llvm::ArrayRef<std::string> parts);

} // namespace kernelc
