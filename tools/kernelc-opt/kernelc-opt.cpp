// Runs passes of the compiler, alone or as its stages, on MLIR text.

#include "kernelc/Backend/Backend.h"
#include "kernelc/Backend/Pipelines.h"
#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"
#include "kernelc/Dialect/HashMap/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

using namespace kernelc;

int main(int argc, char **argv) {
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  array::registerArrayPasses();
  grad::registerGradPasses();
  hashmap::registerHashMapPasses();
  tile::registerTilePasses();
  registerConversionPasses();
  machine::registerMachinePasses();
  mlir::PassPipelineRegistration<>("optimize", "The stage that both targets share", addOptimization);
  mlir::PassPipelineRegistration<>("lower-for-cuda", "The stage for the GPU", addCudaLowering);
  mlir::PassPipelineRegistration<>("lower-for-cpu", "The stage for a CPU with AVX-512",
                                   [](mlir::OpPassManager &passes) { addCpuLowering(passes, /*registerBits=*/512); });

  mlir::DialectRegistry registry;
  registerDialects(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "kernelc's optimiser\n", registry));
}
