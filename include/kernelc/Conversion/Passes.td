// From kernels to functions over pointers, and from grids to loops.

include "mlir/Pass/PassBase.td"

defvar LoweredDialects = ["::kernelc::machine::MachineDialect", "::mlir::scf::SCFDialect"];

def ConvertToPlans : Pass<"convert-to-plans", "::mlir::ModuleOp"> {
  let summary = "Replace each kernel by the host function that evaluates its prologue";
  let dependentDialects = LoweredDialects;
}

def ConvertToMachine : Pass<"convert-to-machine", "::mlir::ModuleOp"> {
  let summary = "Replace each kernel by a function of its slots, and its accesses by pointer arithmetic";
  let dependentDialects = LoweredDialects;
  let options = [Option<"narrowOffsets", "narrow-offsets", "bool", "false", "Use 32-bit offsets in fast variants">,
                 Option<"textureUnits", "texture-units", "bool", "false", "Reach texels through objects">,
                 Option<"prefetchMaps", "prefetch-maps", "bool", "false", "Prefetch buckets in fast variants">];
}

def MapToRows : Pass<"map-to-rows", "::kernelc::machine::FuncOp"> {
  let summary = "Replace the grid by loops over one CPU task's range of points";
  let dependentDialects = LoweredDialects;
  let options = [Option<"registerBits", "register-bits", "unsigned", "128", "The width of a SIMD register">];
}

def MapToThreads : Pass<"map-to-threads", "::kernelc::machine::FuncOp"> {
  let summary = "Replace the grid by loops over one GPU thread's points";
  let dependentDialects = LoweredDialects;
}

def TallyAdds : Pass<"tally-adds", "::kernelc::machine::FuncOp"> {
  let summary = "Let a GPU block collect in shared memory what it scatters over a small array";
  let dependentDialects = LoweredDialects;
}
