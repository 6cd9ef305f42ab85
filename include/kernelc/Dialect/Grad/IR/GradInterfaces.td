// How an op takes part in derivatives.

#ifndef KERNELC_GRAD_INTERFACES_TD
#define KERNELC_GRAD_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Grad_DifferentiableOpInterface : OpInterface<"DifferentiableOpInterface"> {
  let cppNamespace = "::kernelc::grad";
  let description = [{ An op's derivative rule, which serves both modes. An op that lacks one cannot be differentiated. }];
  let methods = [
    InterfaceMethod<"Whether the results stay the same under a small change of the operands", "bool", "isLocallyConstant",
                    (ins), "", "return false;">,
    InterfaceMethod<"Builds the linear ops from the operands' tangents to the results'", "void", "linearize",
                    (ins "::kernelc::grad::TangentBuilder &":$tangents)>
  ];
}

def Grad_LinearOpInterface : OpInterface<"LinearOpInterface"> {
  let cppNamespace = "::kernelc::grad";
  let description = [{ An op that is linear in its tangents, and in the buffers that it touches. }];
  let methods = [
    InterfaceMethod<"Builds the code that takes the results' gradients back to the operands", "void", "transpose",
                    (ins "::kernelc::grad::GradientBuilder &":$gradients)>
  ];
}

#endif
