// The ops that exist only while a derivative is being made. Part of GradOps.td.

#ifndef KERNELC_LINEAR_OPS_TD
#define KERNELC_LINEAR_OPS_TD

include "kernelc/Dialect/Grad/IR/GradInterfaces.td"

def Grad_TangentType : TypeDef<Grad_Dialect, "Tangent"> {
  let mnemonic = "tangent";
  let summary = "A float that is linear in the inputs' tangents. Only linear ops, branches and loops take one";
  let parameters = (ins "::mlir::Type":$floatType);
  let assemblyFormat = "`<` $floatType `>`";
}

class Grad_LinearOp<string mnemonic, list<Trait> traits = []>
    : Grad_Op<mnemonic, traits # [DeclareOpInterfaceMethods<Grad_LinearOpInterface>]> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Grad_ZeroOp : Grad_LinearOp<"zero", [Pure]> {
  let summary = "The tangent of a constant";
  let results = (outs Grad_TangentType:$result);
}

def Grad_SumOp : Grad_LinearOp<"sum", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Grad_TangentType:$lhs, Grad_TangentType:$rhs);
  let results = (outs Grad_TangentType:$result);
}

def Grad_ScaleOp : Grad_LinearOp<"scale", [Pure, AllTypesMatch<["tangent", "result"]>]> {
  let summary = "A tangent times a slope, as `grad.product` multiplies";
  let arguments = (ins Grad_TangentType:$tangent, AnyFloat:$slope);
  let results = (outs Grad_TangentType:$result);
}

def Grad_MaskOp : Grad_LinearOp<"mask", [Pure, AllTypesMatch<["tangent", "result"]>]> {
  let summary = "A tangent if a condition holds, and else zero";
  let arguments = (ins Grad_TangentType:$tangent, I1:$condition);
  let results = (outs Grad_TangentType:$result);
}

def Grad_ConvertOp : Grad_LinearOp<"convert", [Pure]> {
  let summary = "A tangent in another precision";
  let arguments = (ins Grad_TangentType:$tangent);
  let results = (outs Grad_TangentType:$result);
}

def Grad_GivenOp : Grad_LinearOp<"given", [Pure]> {
  let summary = "A float as a tangent: where forward mode starts, and where `grad.gradient` collects";
  let arguments = (ins AnyFloat:$value);
  let results = (outs Grad_TangentType:$result);
}

def Grad_ReadOp : Grad_LinearOp<"read"> {
  let summary = "Loads from a buffer";
  let arguments = (ins Array_ViewType:$shadow, Variadic<Array_Index>:$indices);
  let results = (outs Grad_TangentType:$result);
}

def Grad_WriteOp : Grad_LinearOp<"write"> {
  let summary = "Stores to a buffer. `contested` says that several grid points may store to one element";
  let arguments = (ins Grad_TangentType:$tangent, Array_ViewType:$shadow, Variadic<Array_Index>:$indices,
                       UnitAttr:$contested);
}

def Grad_AddOp : Grad_LinearOp<"add"> {
  let summary = "Adds to a buffer";
  let arguments = (ins Grad_TangentType:$tangent, Array_ViewType:$shadow, Variadic<Array_Index>:$indices);
}

def Grad_MultiplyOp : Grad_LinearOp<"multiply"> {
  let summary = "Adds to the buffer of a tile the matrix product of another's buffer and a tile of slopes";
  let arguments = (ins Array_ViewType:$shadow, Array_ViewType:$slopes, Array_ViewType:$sums, UnitAttr:$slopesOnLeft);
}

def Grad_OpaqueOp : Grad_LinearOp<"opaque", [SingleBlock]> {
  let summary = "A linear map of which only the transpose is known: the user's own adjoint";
  let description = [{ The region takes a gradient for each result, and yields one for each operand. }];
  let arguments = (ins Variadic<Grad_TangentType>:$tangents);
  let results = (outs Variadic<Grad_TangentType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "operands `:` functional-type(operands, results) attr-dict-with-keyword $region";
}

//===----------------------------------------------------------------------===//
// Ordinary values
//===----------------------------------------------------------------------===//

def Grad_ProductOp : Grad_Op<"product", [Pure, SameOperandsAndResultType]> {
  let summary = "`gradient * slope`, but zero for a zero gradient even where the slope is infinite or NaN";
  let description = [{ It stays an op until all derivatives are made, since that of a select at zero would be wrong. }];
  let arguments = (ins AnyFloat:$gradient, AnyFloat:$slope);
  let results = (outs AnyFloat:$result);
  let assemblyFormat = "$gradient `,` $slope attr-dict `:` type($result)";
}

def Grad_ExtremeOp : Grad_Op<"extreme", [Pure, SameOperandsAndResultType]> {
  let summary = "`min` or `max`, whose operands must not be swapped, since the first of equals gets the gradient";
  let arguments = (ins AnyFloat:$lhs, AnyFloat:$rhs, UnitAttr:$isMin);
  let results = (outs AnyFloat:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def Grad_ResidualOp : Grad_Op<"residual", [Pure, SameVariadicOperandSize, AllTypesMatch<["value", "result"]>]> {
  let summary = "A value that the backward pass cannot compute again, so the forward launch records it if it is needed";
  let description = [{
    `position` is the trip of each loop around it and then the grid point, counted from zero, and `shape` their counts.
    `unbounded` says instead that some loop's count is not known at launch.
  }];
  let arguments = (ins Array_Scalar:$value, I32Attr:$id, Variadic<I64>:$position, Variadic<I64>:$shape, UnitAttr:$unbounded);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$id $value `at` `[` $position `]` `of` `[` $shape `]` attr-dict `:` type($result)";
}

def Grad_RecallOp : Grad_Op<"recall", [Pure, SameVariadicOperandSize]> {
  let summary = "A `grad.residual`, in the backward pass";
  let arguments = (ins I32Attr:$id, Variadic<I64>:$position, Variadic<I64>:$shape);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$id `at` `[` $position `]` `of` `[` $shape `]` attr-dict `:` type($result)";
}

#endif
