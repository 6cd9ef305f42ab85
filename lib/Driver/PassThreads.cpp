#include "PassThreads.h"

#include "kernelc/Analysis/Size.h"

#include <pthread.h>

namespace kernelc {
namespace {

/// The passes are a small part of the time, and each stack counts against a limit on address space.
constexpr unsigned maxThreads = 4;
/// A pass takes up to 400 bytes for each op of a chain, which unrolling may make eight times as long.
constexpr size_t stackBytes = 64 << 20;
constexpr int64_t maxKernelSize = 20'000;

/// A pool takes no stack size of its own. Gives the size that was the default before.
size_t exchangeDefaultStack(size_t bytes) {
  pthread_attr_t attributes;
  pthread_getattr_default_np(&attributes);
  size_t before = 0;
  pthread_attr_getstacksize(&attributes, &before);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  return before;
}

} // namespace

PassThreads::PassThreads()
    : usualStackBytes(exchangeDefaultStack(stackBytes)), pool({.ThreadsRequested = maxThreads, .Limit = true}) {}

PassThreads::~PassThreads() { exchangeDefaultStack(usualStackBytes); }

void PassThreads::lendTo(mlir::ModuleOp optimized) {
  if (llvm::all_of(optimized.getOps(), [](mlir::Operation &kernel) { return sizeOf(&kernel) <= maxKernelSize; }))
    optimized.getContext()->setThreadPool(pool);
}

} // namespace kernelc
