/// Which grid points, and which elements of a step in a tile program, reach one element of an array, if the kernel's
/// arguments are separate.
#pragma once

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Uniformity.h"

namespace kernelc {

class Ownership {
public:
  explicit Ownership(array::KernelOp kernel);

  array::Sharing sharingOf(array::AccumulateOp add);
  /// Whether no two grid points, nor two elements of a step, store to one element of the array that this store writes.
  bool hasOneWriterEach(array::StoreOp store);
  /// Whether several grid points are certain to store different values to one element, or to lose an update.
  bool isCertainRace(array::StoreOp store);

private:
  /// Neighbouring indices along one axis, modulo 2^bits.
  struct Window {
    Polynomial start;
    Integer length;
    unsigned bits = 0;
  };

  bool isOwned(array::AccessOpInterface update);
  bool keepPointsApart(llvm::ArrayRef<array::AccessOpInterface> updates);
  bool keepElementsApart(llvm::ArrayRef<array::AccessOpInterface> updates);
  Polynomial formAlong(array::AccessOpInterface access, unsigned axis);
  mlir::BlockArgument counterIn(const Polynomial::Term &term) const;
  Integer multipleOf(mlir::BlockArgument counter, const Polynomial &form) const;
  std::optional<Window> commonWindow(llvm::ArrayRef<array::AccessOpInterface> updates, unsigned axis);
  bool movesOn(const Window &window, mlir::BlockArgument gridIndex);
  bool readsMemoryOf(mlir::Value value, mlir::Value view);

  array::GridOp grid;
  MemoryUse memory;
  AffineForms forms;
  llvm::SmallVector<Uniformity, 0> alongAxis;
  /// By memory, the offset of a field in it, and whether stores or the other updates are meant.
  llvm::DenseMap<std::tuple<const MemoryUse::Memory *, int64_t, unsigned>, bool> owned;
};

} // namespace kernelc
