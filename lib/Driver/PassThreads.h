/// Threads on which MLIR lowers several kernels at once.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/ThreadPool.h"

namespace kernelc {

/// It must outlive the context that it is lent to.
class PassThreads {
public:
  PassThreads();
  ~PassThreads();

  /// Does nothing if a kernel is so large that passes, which recurse along its expressions, need the caller's stack.
  void lendTo(mlir::ModuleOp optimized);

private:
  size_t usualStackBytes;
  llvm::StdThreadPool pool;
};

} // namespace kernelc
