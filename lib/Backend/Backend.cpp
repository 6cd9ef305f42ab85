#include "kernelc/Backend/Backend.h"

#include "KernelDescription.h"
#include "kernelc/Backend/Pipelines.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Emit/Source/SourcePrinters.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace kernelc {

void registerDialects(DialectRegistry &registry) {
  registry.insert<array::ArrayDialect, grad::GradDialect, machine::MachineDialect, arith::ArithDialect, func::FuncDialect,
                  math::MathDialect, scf::SCFDialect, vector::VectorDialect>();
  grad::registerDerivativeRules(registry);
}

/// Verifying once a stage rather than once a pass saves time; kernelc-opt does it after every pass.
static LogicalResult runStage(ModuleOp module, function_ref<void(OpPassManager &)> addPasses) {
  auto passes = PassManager::on<ModuleOp>(module.getContext());
  passes.enableVerifier(false);
  addPasses(passes);
  return success(succeeded(passes.run(module)) && succeeded(verify(module)));
}

LogicalResult optimize(ModuleOp module, const BackendOptions &options) {
  if (options.unchecked)
    for (auto kernel : module.getOps<array::KernelOp>())
      kernel.setUnchecked(true);
  return runStage(module, addOptimization);
}

std::optional<GeneratedCode> generateCode(ModuleOp module, const BackendOptions &options) {
  GeneratedCode code = describeKernels(module);
  bool isSound = true;
  SmallVector<OwningOpRef<ModuleOp>> copies;
  auto lowerCopy = [&](bool withGeneralVariants, function_ref<void(OpPassManager &)> addPasses) {
    ModuleOp copy = *copies.emplace_back(module.clone());
    for (auto kernel : llvm::make_early_inc_range(copy.getOps<array::KernelOp>()))
      if (!withGeneralVariants && !kernel.getFast())
        kernel.erase();
    isSound &= succeeded(runStage(copy, addPasses));
    return copy;
  };

  ModuleOp plans = lowerCopy(/*withGeneralVariants=*/true, addPlanLowering);
  ModuleOp cuda = options.cuda ? lowerCopy(/*withGeneralVariants=*/true, addCudaLowering) : nullptr;
  SmallVector<CpuModule> cpus;
  for (CpuArch arch : options.cpuArchs) {
    auto addPasses = [&](OpPassManager &passes) { addCpuLowering(passes, registerBits(arch)); };
    cpus.push_back({arch, lowerCopy(/*withGeneralVariants=*/cpus.empty(), addPasses)});
  }
  if (!isSound)
    return std::nullopt;

  printCpp(plans, cpus, code);
  if (cuda)
    printCuda(cuda, code);
  return code;
}

} // namespace kernelc
