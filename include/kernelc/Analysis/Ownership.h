/// Which grid points reach one element, if the kernel's arguments are separate.
#pragma once

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Uniformity.h"

namespace kernelc {

class Ownership {
public:
  explicit Ownership(array::KernelOp kernel);

  array::Sharing sharingOf(array::AccumulateOp add);
  /// Whether no two grid points store to one element of the array that this store writes.
  bool hasOneWriterEach(array::StoreOp store);
  /// Whether several grid points are certain to store different values to one element, or to lose an update.
  bool isCertainRace(array::StoreOp store);

private:
  bool isOwned(array::AccessOpInterface update);
  bool haveOneOwnerEach(llvm::ArrayRef<array::AccessOpInterface> updates);
  bool isOneToOne(mlir::Value index, mlir::Value gridIndex);
  bool readsMemoryOf(mlir::Value value, mlir::Value view);

  array::GridOp grid;
  MemoryUse memory;
  AffineForms forms;
  llvm::SmallVector<Uniformity, 0> alongAxis;
  /// By memory, the offset of a field in it, and whether stores or the other updates are meant.
  llvm::DenseMap<std::tuple<const MemoryUse::Memory *, int64_t, unsigned>, bool> owned;
};

} // namespace kernelc
