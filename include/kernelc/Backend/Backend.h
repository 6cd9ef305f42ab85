/// From the front end's IR to CUDA and C++ source. Errors, warnings and remarks are MLIR diagnostics.
#pragma once

#include "kernelc/Analysis/Locations.h"
#include "kernelc/Interface/GeneratedCode.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"

namespace kernelc {

struct BackendOptions {
  /// Ascending; empty where the CPU is no target.
  std::vector<CpuArch> cpuArchs;
  bool cuda = false;
  /// As if every kernel had `@unchecked`.
  bool unchecked = false;
  bool debugInfo = false;
};

/// Every dialect that a stage of the compiler makes.
void registerDialects(mlir::DialectRegistry &registry);

/// The stage that both targets share, and that `--emit mlir` prints: inlines, simplifies, proves checks and splits each
/// kernel into its variants.
mlir::LogicalResult optimize(mlir::ModuleOp module, const BackendOptions &options);

/// Maps an optimised module to each target and prints it.
std::optional<GeneratedCode> generateCode(mlir::ModuleOp module, const BackendOptions &options);

} // namespace kernelc
