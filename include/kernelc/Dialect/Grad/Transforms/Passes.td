// The passes that make derivatives, in the order that they run.

include "mlir/Pass/PassBase.td"

defvar GradDialects = ["::kernelc::grad::GradDialect", "::mlir::scf::SCFDialect", "::mlir::math::MathDialect"];

class GradPass<string flag, string anchor = "::kernelc::array::KernelOp"> : Pass<flag, anchor> {
  let dependentDialects = GradDialects;
}

def ProtectExtremes : GradPass<"protect-extremes"> {
  let summary = "Keep simplification from swapping the operands of `min` and `max` in code that is to be differentiated";
}

def UnpairViews : GradPass<"unpair-views"> {
  let summary = "Let accesses name their array again, and leave each `grad.pair` beside it as a note";
  let description = [{ The pairs are unused afterwards, so nothing may simplify the kernel until it is linearised. }];
}

def ExpandGradients : GradPass<"expand-gradients"> {
  let summary = "Replace each `grad(f)` by ordinary code, with the three steps below";
}

def MarkResiduals : GradPass<"mark-residuals", "::mlir::ModuleOp"> {
  let summary = "Mark what a backward pass cannot compute again, and copy the kernel as the launch that records it";
}

def CheckActivity : GradPass<"check-activity"> {
  let summary = "Refuse a kernel in which a value that depends on a differentiated input loses its derivative";
}

def Linearize : GradPass<"linearize"> {
  let summary = "Put linear ops beside the code, which carry a tangent for each value that depends on an input";
}

def LowerTangents : GradPass<"lower-tangents"> {
  let summary = "Forward mode: run the linear ops as they are";
}

def Transpose : GradPass<"transpose"> {
  let summary = "Reverse mode: compute again what the linear ops need, and run their transposes last to first";
}

def StoreResiduals : GradPass<"store-residuals", "::mlir::ModuleOp"> {
  let summary = "Lay out the residuals that a backward pass asks for, store them in the record kernel and load them";
}

def GuardAbsent : GradPass<"guard-absent"> {
  let summary = "Skip the accesses to a gradient or tangent buffer that the caller left out";
}

def EraseGrad : GradPass<"erase-grad"> {
  let summary = "Replace what is left of the dialect by arithmetic";
}
