/// Which accesses of a kernel may touch the same memory, if its arguments are separate.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "llvm/ADT/DenseSet.h"

namespace kernelc {

class MemoryUse {
public:
  /// An argument, a global or a local array; or else all views from an address, with the arrays whose address is taken.
  struct Memory {
    llvm::SmallVector<array::AccessOpInterface> accesses;
    bool isWritten = false;
    bool isAddressed = false;
    /// Native code or a map reads it, and if `isWrittenOpaquely` writes it, in ways that `accesses` do not show.
    bool isExposed = false;
    bool isWrittenOpaquely = false;

    bool isTouched() const { return isAddressed || isExposed || !accesses.empty(); }
  };

  explicit MemoryUse(array::KernelOp kernel);

  const Memory &of(mlir::Value view) const;

private:
  static const void *identify(mlir::Value view);
  bool isAddressed(mlir::Value view) const;
  Memory &memoryOf(mlir::Value view) { return isAddressed(view) ? addressed : named[identify(view)]; }
  void addNativeCall(array::NativeCallOp call);

  llvm::DenseSet<const void *> addressTaken;
  llvm::DenseMap<const void *, Memory> named;
  Memory addressed;
  Memory untouched;
};

} // namespace kernelc
