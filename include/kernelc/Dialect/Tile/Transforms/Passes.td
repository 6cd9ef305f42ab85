// The passes over tile programs, in the order that they run. The first three run before derivatives are made, the
// next on each variant, and the others for one target at a time.

include "mlir/Pass/PassBase.td"

class TilePass<string flag> : Pass<flag, "::kernelc::array::KernelOp"> {
  let dependentDialects = ["::kernelc::tile::TileDialect", "::kernelc::machine::MachineDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];
}

def ExpandTileOps : TilePass<"expand-tile-ops"> {
  let summary = "Write windows, scans, sorts and the rarer reductions with `tile.each`, and prepare products";
}

def FuseTiles : TilePass<"fuse-tiles"> {
  let summary = "Compute an element where it is used, if that is cheap or happens once";
}

def BufferizeTiles : TilePass<"bufferize-tiles"> {
  let summary = "Give each tile a local array, so that checks and derivatives see loads, stores and adds";
  let description = [{ Where that array lives, and how it is laid out, is still open. }];
}

def MergeSteps : TilePass<"merge-steps"> {
  let summary = "Do neighbouring steps of one shape together, where no element waits for another";
}

def ExpandDerivativeProducts : TilePass<"expand-derivative-products"> {
  let summary = "Write the products of a derivative with ordinary ones";
  let options = [Option<"gpu", "gpu", "bool", "false", "Use tensor cores, and fit shared memory">];
}

def LoopOverTiles : TilePass<"loop-over-tiles"> {
  let summary = "For the CPU: turn each `tile.each` into loops, of which the innermost may run in SIMD lanes";
}

def JoinPrograms : Pass<"join-programs", "::mlir::ModuleOp"> {
  let summary = "For Hopper: copy each fast variant that has small products, and run neighbouring programs as one";
}

def LoadAhead : TilePass<"load-ahead"> {
  let summary = "For the GPU: start the small loads that follow a loop over products before it";
}

def OrderPrograms : TilePass<"order-programs"> {
  let summary = "For the GPU: run the programs of a product's grid in bands, so that their operands meet in the cache";
}

def SplitPrograms : Pass<"split-programs", "::mlir::ModuleOp"> {
  let summary = "For the GPU: copy each fast variant that has large products, and cut its programs into parts";
}

def SpecializeForHopper : Pass<"specialize-for-hopper", "::mlir::ModuleOp"> {
  let summary = "For the GPU: copy each fast variant that has a product which `wgmma` can do, and choose its threads";
  let dependentDialects = ["::kernelc::tile::TileDialect", "::kernelc::machine::MachineDialect"];
}

def FuseResiduals : TilePass<"fuse-residuals"> {
  let summary = "For Hopper: load a window of words by turns with the step that combines it with a product's sums";
}

def SliceProducts : TilePass<"slice-products"> {
  let summary = "For Hopper, under `@fastmath`: let the blocks of a cluster share out a loop that only sums products";
}

def BatchPrograms : TilePass<"batch-programs"> {
  let summary = "For the GPU: run the programs that gather by the same indices as one";
}

def IsolateEffects : TilePass<"isolate-effects"> {
  let summary = "For the GPU: put every effect of a program in a `tile.each`, so that all threads can run the rest";
}

def FoldTransposes : TilePass<"fold-transposes"> {
  let summary = "For the GPU: let tensor cores read a transposed operand from the tile that it was made of";
}

def NumberPrograms : TilePass<"number-programs"> {
  let summary = "For the GPU: count the points along one axis, so that a launch on Hopper can run a range of them";
}

def PipelineProducts : TilePass<"pipeline-products"> {
  let summary = "For the GPU: load the operands of a loop's later products while the tensor cores work on this one";
}

def DistributeTiles : TilePass<"distribute-tiles"> {
  let summary = "For the GPU: share a program among threads, with its tiles in registers and shared memory";
}
