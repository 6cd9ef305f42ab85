/// Turning a kernel into a function of its launch's slots.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

namespace kernelc {

/// A function that has taken over a kernel's code. The kernel is left empty; its views are still in use.
struct SlotFunction {
  struct Array {
    array::ShapedOp shaped;
    mlir::Value pointer;
    llvm::SmallVector<mlir::Value> strides;
    /// Of a texture or a surface: the object that filters it.
    mlir::Value sampler;
  };

  SlotFunction(array::KernelOp kernel, const llvm::Twine &name, mlir::Type strideType);

  machine::FuncOp function;
  mlir::Value isSeparate;
  mlir::Value isExclusive;
  llvm::SmallVector<Array> arrays;

private:
  mlir::Value addSlot(mlir::Type type, const llvm::Twine &name);
  void addArray(mlir::BlockArgument view, mlir::Type strideType);
};

/// Booleans and records are bytes in memory.
mlir::Type storedType(mlir::Type element);

} // namespace kernelc
