// Functions written in C++. Part of ArrayOps.td.

#ifndef KERNELC_NATIVE_OPS_TD
#define KERNELC_NATIVE_OPS_TD

def Array_NativeOp : Array_Op<"native", [Symbol]> {
  let summary = "A `native fn`";
  let description = [{
    `has_adjoint` and `has_replay` say that some target has that section, and `empty_replay` that no replay has any text.

    `cpu` and `cuda` name the C++ function of each section that this target has; the driver adds their definitions to the
    generated source.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, UnitAttr:$has_adjoint, UnitAttr:$has_replay, UnitAttr:$empty_replay,
                       OptionalAttr<DictionaryAttr>:$cpu, OptionalAttr<DictionaryAttr>:$cuda);
  let assemblyFormat = "$sym_name attr-dict";
}

def Array_NativeCallOp : Array_Op<"native_call", [AttrSizedOperandSegments]> {
  let summary = "Runs one section of a native function";
  let description = [{
    `arguments` are the parameters in order, a view for an array and the scalars of any other value; `writes` tells for
    each whether it is a `mut` array. The body and the replay give the scalars of the function's result.

    The adjoint also has `seeds`, one for each float scalar of the result, and `gradients`, which are the buffers of the
    arguments that `gradient_of` numbers. A buffer may be absent (see `array.present`), and that of any other array is. It
    gives one gradient for each float scalar among the arguments. Seeds and gradients of half floats are f32.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Array_Section:$section, Variadic<AnyType>:$arguments,
                       DenseBoolArrayAttr:$writes, Variadic<AnyFloat>:$seeds, Variadic<Array_ViewType>:$gradients,
                       DefaultValuedAttr<DenseI32ArrayAttr, "{}">:$gradient_of);
  let results = (outs Variadic<Array_Scalar>:$results);
  let assemblyFormat = [{
    $section `of` $callee `(` $arguments `)` (`seeds` `(` $seeds^ `)`)? (`gradients` `(` $gradients^ `)`)? attr-dict `:`
    functional-type(operands, results)
  }];
}

#endif
