// The passes that both targets share, in the order that they run.

include "mlir/Pass/PassBase.td"

class KernelPass<string flag> : Pass<flag, "::kernelc::array::KernelOp"> {
  let dependentDialects = ["::mlir::scf::SCFDialect", "::mlir::math::MathDialect"];
}

def InlineCalls : Pass<"inline-calls", "::mlir::ModuleOp"> {
  let summary = "Inline every function, or refuse a kernel that would grow too large";
}

def ResolveViews : KernelPass<"resolve-views"> {
  let summary = "Make every access name its array, rather than a row, a slice or a choice of arrays";
}

def UnfoldGrid : KernelPass<"unfold-grid"> {
  let summary = "Give a grid the axes that its one index is taken apart into";
}

def SinkShortAxes : KernelPass<"sink-short-axes"> {
  let summary = "Turn a last grid axis that is too short for lanes or threads into a loop";
}

def UnrollShortLoops : KernelPass<"unroll-short-loops"> {
  let summary = "Unroll small loops with few, constant trips";
}

def FlattenBranches : KernelPass<"flatten-branches"> {
  let summary = "Turn branches that only do a little arithmetic into selects";
}

def OrderAxes : KernelPass<"order-axes"> {
  let summary = "Put last the grid axis along which most accesses are contiguous";
}

def ContractFloats : KernelPass<"contract-floats"> {
  let summary = "Fuse multiplications into additions";
  let description = [{
    The compilers downstream fuse nothing, so all the copies that later passes make of an expression round alike.
  }];
}

def Specialize : Pass<"specialize", "::mlir::ModuleOp"> {
  let summary = "Give each kernel a fast variant, and mark the loads that no write can affect";
}

def HoistInvariants : KernelPass<"hoist-invariants"> {
  let summary = "Move arithmetic, checks and loads out of the loops that do not change them";
  let description = [{ Runs before checks are proved, while each load still has its own to take along. }];
}

def UnwrapRemainders : KernelPass<"unwrap-remainders"> {
  let summary = "Turn a remainder that only wraps the neighbours of a periodic grid into comparisons";
}

def ProveChecks : KernelPass<"prove-checks"> {
  let summary = "Remove the checks that cannot fail, or that a condition at launch can stand in for";
}

def WidenRows : KernelPass<"widen-rows"> {
  let summary = "Run a light stencil over whole rows, under a test of the range that it was written for";
}

def MarkShifts : KernelPass<"mark-shifts"> {
  let summary = "Mark the loads and choices whose index is the last of the grid, plus a constant, within the grid's bounds";
}

def SplitBorders : KernelPass<"split-borders"> {
  let summary = "Give the points whose indices need no clamping or wrapping a body in which they are contiguous";
}

def SkipIdleLoads : KernelPass<"skip-idle-loads"> {
  let summary = "Read an element only if a gradient that needs it is present";
}

def SimplifyIntegers : KernelPass<"simplify-integers"> {
  let summary = "Use ranges to settle comparisons, rule out wrapping and cheapen divisions";
}

def ClassifyAdds : KernelPass<"classify-adds"> {
  let summary = "Tell each `+=` which grid points share its element, and warn of certain races";
}

def GatherAdds : Pass<"gather-adds", "::mlir::ModuleOp"> {
  let summary = "Move the adds to the elements of neighbouring rows to a kernel in which each point sums its own";
  let options = [Option<"cpu", "cpu", "bool", "false", "Whether it is for the CPU">];
}

def ChooseFilters : KernelPass<"choose-filters"> {
  let summary = "Of the two ways in which a sample can be computed, keep that of one target";
  let options = [Option<"hardware", "hardware", "bool", "false", "The target has texture units">];
}
