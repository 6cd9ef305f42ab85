/// Prints lowered modules as CUDA and C++, and records the names that it gives their functions and globals.
#pragma once

#include "kernelc/Interface/GeneratedCode.h"

#include "mlir/IR/BuiltinOps.h"

namespace kernelc {

/// On each `array.check`: its number among its kernel's fault sites.
constexpr llvm::StringLiteral faultSiteMark = "site";

struct CpuModule {
  CpuArch arch;
  mlir::ModuleOp module;
};

/// The width of an instruction set's SIMD registers.
unsigned registerBits(CpuArch arch);

/// Fills in `code.cpp`. The modules share their storage, which the first one defines. `debugInfo` adds `#line`.
void printCpp(mlir::ModuleOp plans, llvm::ArrayRef<CpuModule> modules, bool debugInfo, GeneratedCode &code);

/// Fills in `code.cuda`.
void printCuda(mlir::ModuleOp module, bool debugInfo, GeneratedCode &code);

} // namespace kernelc
