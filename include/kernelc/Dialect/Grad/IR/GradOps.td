// The grad dialect, and the ops with which the front end asks for derivatives. LinearOps.td has those that passes make.

#ifndef KERNELC_GRAD_OPS_TD
#define KERNELC_GRAD_OPS_TD

include "kernelc/Dialect/Array/IR/ArrayDialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def Grad_Dialect : Dialect {
  let name = "grad";
  let cppNamespace = "::kernelc::grad";
  let summary = "Derivatives of kernels and functions";
  let description = [{
    The front end emits a kernel's code once more for each derivative, as an `array.kernel` with the derivative's name and
    parameters and the attribute `grad.reverse` or `grad.forward`:

    - `f_grad` has the parameters of `f`, an i64 for the address of the residuals, and a view for each gradient buffer.
    - `f_jvp` has the parameters of `f`, and then the tangents: a view for an array, and scalars for any other value.

    Its prologue shapes the buffers like their parameters, and its body sees each differentiated parameter only through
    `grad.pair`, `grad.input` or `grad.dual`. Passes make `f_record` from `f_grad` where there are residuals.
  }];
  let dependentDialects = ["::kernelc::array::ArrayDialect"];
  let useDefaultTypePrinterParser = 1;
}

class Grad_Op<string mnemonic, list<Trait> traits = []> : Op<Grad_Dialect, mnemonic, traits>;

def Grad_PairOp : Grad_Op<"pair", [Pure, ViewLikeOpInterface, AllTypesMatch<["primal", "result"]>]> {
  let summary = "An array together with its gradient or tangent buffer";
  let description = [{
    Both are results of `array.shaped`, or both of `array.from_address`: `view(..., adjoint: a)` is a pair in whatever
    kernel it stands. They have one shape and one element type, except that the buffer of half floats holds f32.
  }];
  let arguments = (ins Array_ViewType:$primal, Array_ViewType:$shadow);
  let results = (outs Array_ViewType:$result);
  let assemblyFormat = "$primal `,` $shadow attr-dict `:` qualified(type($primal)) `,` qualified(type($shadow))";
  let extraClassDeclaration = [{ ::mlir::Value getViewSource() { return getPrimal(); } }];
}

def Grad_InputOp : Grad_Op<"input", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "One float of a value parameter of `f_grad`, with the place of its gradient";
  let description = [{ It stands at the top of the grid's body. `shadow` has rank 0, through picks and fields. }];
  let arguments = (ins AnyFloat:$value, Array_ViewType:$shadow);
  let results = (outs AnyFloat:$result);
  let assemblyFormat = "$value `,` $shadow attr-dict `:` type($value) `,` qualified(type($shadow))";
}

def Grad_DualOp : Grad_Op<"dual", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "One float of a value parameter of `f_jvp`, with its tangent; at the top of the grid's body";
  let arguments = (ins AnyFloat:$value, AnyFloat:$tangent);
  let results = (outs AnyFloat:$result);
  let assemblyFormat = "$value `,` $tangent attr-dict `:` type($value) `,` type($tangent)";
}

def Grad_DetachOp : Grad_Op<"detach", [Pure, SameOperandsAndResultType]> {
  let summary = "The same float, as a constant to every derivative";
  let arguments = (ins AnyFloat:$value);
  let results = (outs AnyFloat:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def Grad_CustomOp : Grad_Op<"custom", [SingleBlock, RecursiveMemoryEffects]> {
  let summary = "A call of a function that has an `adjoint fn`";
  let description = [{
    `inputs` are the float scalars among the call's arguments; the regions use the other arguments directly. `primal` has
    an argument for each input, and yields the results. `adjoint` has those arguments and then one for each float
    result, and yields one gradient for each input. All have the types of the user's code.
  }];
  let arguments = (ins Variadic<AnyFloat>:$inputs);
  let results = (outs Variadic<Array_Scalar>:$results);
  let regions = (region SizedRegion<1>:$primal, SizedRegion<1>:$adjoint);
  let assemblyFormat = "`(` $inputs `)` `:` functional-type($inputs, $results) attr-dict-with-keyword $primal `adjoint` $adjoint";
}

def Grad_GradientOp : Grad_Op<"gradient", [SingleBlock, RecursiveMemoryEffects]> {
  let summary = "`grad(f)(x, ...)`";
  let description = [{
    `inputs` are the float scalars of `x`. The region has an argument for each, and yields one float; the results are its
    derivatives by them, in their types.
  }];
  let arguments = (ins Variadic<AnyFloat>:$inputs);
  let results = (outs Variadic<AnyFloat>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`(` $inputs `)` `:` functional-type($inputs, $results) attr-dict-with-keyword $region";
}

def Grad_YieldOp : Grad_Op<"yield", [Pure, Terminator]> {
  let arguments = (ins Variadic<Array_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

include "kernelc/Dialect/Grad/IR/LinearOps.td"

#endif
