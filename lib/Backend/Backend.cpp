#include "kernelc/Backend/Backend.h"

#include "KernelDescription.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Backend/Pipelines.h"
#include "kernelc/Dialect/Array/IR/NativeEntries.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"
#include "kernelc/Dialect/HashMap/IR/HashMapOps.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"
#include "kernelc/Emit/Source/SourcePrinters.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace kernelc {

void registerDialects(DialectRegistry &registry) {
  registry.insert<array::ArrayDialect, grad::GradDialect, hashmap::HashMapDialect, tile::TileDialect,
                  machine::MachineDialect, arith::ArithDialect, func::FuncDialect, math::MathDialect, scf::SCFDialect,
                  vector::VectorDialect>();
  grad::registerDerivativeRules(registry);
}

/// Verifying once a stage rather than once a pass saves time; kernelc-opt does it after every pass.
static LogicalResult runStage(ModuleOp module, function_ref<void(OpPassManager &)> addPasses) {
  auto passes = PassManager::on<ModuleOp>(module.getContext());
  passes.enableVerifier(false);
  addPasses(passes);
  return success(succeeded(passes.run(module)) && succeeded(verify(module)));
}

/// Whether the derivative of a product fits a GPU shows only once it is made, so a copy goes ahead.
static void markCrampedDerivatives(ModuleOp module) {
  OwningOpRef<ModuleOp> trial = module.clone();
  for (auto kernel : llvm::make_early_inc_range(trial->getOps<array::KernelOp>()))
    if (!kernel->hasAttr(tile::programMark) || !grad::isDerivative(kernel))
      kernel.erase();
  auto addPasses = [](OpPassManager &passes) {
    addOptimization(passes);
    addTilePreparation(passes.nest<array::KernelOp>());
  };
  if (ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {}); failed(runStage(*trial, addPasses)))
    return;

  SymbolTable originals(module);
  for (auto kernel : trial->getOps<array::KernelOp>()) {
    Operation *original = originals.lookup(kernel.getUserName());
    if (!original || original->hasAttr(tile::scalarProductsMark) || !contains<tile::ProductOp>(kernel) ||
        tile::fitsSharedMemory(kernel))
      continue;
    original->setAttr(tile::scalarProductsMark, UnitAttr::get(module.getContext()));
    emitRemark(kernel.getLoc()) << "kernel '" << kernel.getUserName()
                                << "' multiplies element by element, which is far slower: with whole products, its "
                                   "tiles would not fit a GPU's shared memory";
  }
}

LogicalResult optimize(ModuleOp module, const BackendOptions &options) {
  if (options.unchecked)
    for (auto kernel : module.getOps<array::KernelOp>())
      kernel.setUnchecked(true);
  if (options.cuda && contains<tile::DotOp>(module))
    markCrampedDerivatives(module);
  return runStage(module, addOptimization);
}

/// The kernels that would run a section which their native function lacks for this target.
static llvm::StringSet<> kernelsLeftOut(ModuleOp module, Target target) {
  llvm::StringSet<> names;
  module.walk([&](array::NativeCallOp call) {
    StringRef kernel = call->getParentOfType<array::KernelOp>().getUserName();
    if (!array::entryOf(call, target) && names.insert(kernel).second)
      emitRemark(call.getLoc()) << "kernel '" << kernel << "' is left out for "
                                << (target == Target::Cpu ? "the CPU" : "CUDA") << ", for which this function has no '"
                                << stringifyEnum(call.getSection()) << "'";
  });
  return names;
}

std::optional<GeneratedCode> generateCode(ModuleOp module, const BackendOptions &options) {
  GeneratedCode code = describeKernels(module);
  bool isSound = true;
  SmallVector<OwningOpRef<ModuleOp>> copies;
  auto lowerCopy = [&](std::optional<Target> target, bool withGeneralVariants,
                       function_ref<void(OpPassManager &)> addPasses) {
    llvm::StringSet<> leftOut = target ? kernelsLeftOut(module, *target) : llvm::StringSet<>();
    ModuleOp copy = *copies.emplace_back(module.clone());
    for (auto kernel : llvm::make_early_inc_range(copy.getOps<array::KernelOp>()))
      if (!(withGeneralVariants || kernel.getFast() || kernel->hasAttr(array::roundsAlikeMark)) ||
          leftOut.contains(kernel.getUserName()))
        kernel.erase();
    isSound &= succeeded(runStage(copy, addPasses));
    return copy;
  };

  ModuleOp plans = lowerCopy(std::nullopt, /*withGeneralVariants=*/true, addPlanLowering);
  ModuleOp cuda = options.cuda ? lowerCopy(Target::Cuda, /*withGeneralVariants=*/true, addCudaLowering) : nullptr;
  SmallVector<CpuModule> cpus;
  for (CpuArch arch : options.cpuArchs) {
    if (!isSound)
      break;
    auto addPasses = [&](OpPassManager &passes) { addCpuLowering(passes, registerBits(arch)); };
    cpus.push_back({arch, lowerCopy(Target::Cpu, /*withGeneralVariants=*/cpus.empty(), addPasses)});
  }
  if (!isSound)
    return std::nullopt;

  printCpp(plans, cpus, options.debugInfo, code);
  if (cuda)
    printCuda(cuda, options.debugInfo, code);
  return code;
}

} // namespace kernelc
