// The ops of the array dialect.

#ifndef KERNELC_ARRAY_OPS_TD
#define KERNELC_ARRAY_OPS_TD

include "kernelc/Dialect/Array/IR/ArrayDialect.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Array_KernelOp : Array_Op<"kernel", [IsolatedFromAbove, Symbol, SingleBlock, NoTerminator]> {
  let summary = "An entry point";
  let description = [{
    The block's arguments are the parameters in order: one view for an array, and the scalars of any other value in
    memory order. The block is a prologue, which touches no memory and is evaluated at launch, and then one `array.grid`.
    The prologue holds one `array.shaped` for each view, and only that op and `array.extent` use the argument itself.
    A check that fails in the prologue refuses the launch.

    `fast` marks the variant that may take its arrays to be packed and separate; its name ends in `.fast`. Once a pass has
    moved or unfolded grid axes, `axis_order` has the user's number for each. `block` is the user's `@block`.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, UnitAttr:$fastmath, UnitAttr:$unchecked, UnitAttr:$fast,
                       OptionalAttr<DenseI32ArrayAttr>:$axis_order, OptionalAttr<I32Attr>:$block);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
  let skipDefaultBuilders = 1;
  // Makes an empty block without arguments.
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name)>];
  let extraClassDeclaration = [{
    GridOp getGrid();
    /// The same for all variants.
    ::llvm::StringRef getUserName() { return getSymName().split('.').first; }
    ::llvm::SmallVector<int32_t> getUserAxes();
  }];
}

def Array_GridOp : Array_Op<"grid", [SameVariadicOperandSize, SingleBlock, NoTerminator]> {
  let summary = "Runs its body once for each point of `lower <= index < upper`, in any order";
  let description = [{ Bounds and indices have one type. With no axes the body runs once. }];
  let arguments = (ins Variadic<Array_Index>:$lower, Variadic<Array_Index>:$upper);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ` ` `[` ($lower^ `:` type($lower))? `]` `to` `[` ($upper^ `:` type($upper))? `]` attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
  let skipDefaultBuilders = 1;
  // Makes the block, with one argument an axis.
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$lower, "::mlir::ValueRange":$upper)>];
}

def Array_StorageOp : Array_Op<"storage", [Symbol]> {
  let summary = "A `global`, or with `bytes` a constant table";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<Array_ViewType>:$type, DenseI64ArrayAttr:$shape,
                       OptionalAttr<DenseI8ArrayAttr>:$bytes);
  let assemblyFormat = "$sym_name `:` $type $shape (`=` $bytes^)? attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

def Array_ShapedOp : Array_Op<"shaped", [HasParent<"KernelOp">, AllTypesMatch<["source", "result"]>]> {
  let summary = "A kernel's argument, with the extents that the launcher demands of it";
  let description = [{
    There is one extent an axis, those of components too. An axis that binds a name, or is `_`, has the `array.extent`
    of the argument itself.

    A texture or a `surface` has a `texel_rank`, after whose axes one for channels may follow. It is only ever loaded
    from, stored to and sampled.
  }];
  let arguments = (ins Array_ViewType:$source, Variadic<Array_Index>:$extents, OptionalAttr<I32Attr>:$texel_rank,
                       UnitAttr:$surface);
  let builders = [OpBuilder<(ins "::mlir::Value":$source, "::mlir::ValueRange":$extents),
                            "build($_builder, $_state, source, extents, ::mlir::IntegerAttr());">];
  let results = (outs Array_ViewType:$result);
  let assemblyFormat = "$source `[` ($extents^ `:` type($extents))? `]` attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Array_StorageViewOp : Array_Op<"storage_view", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The view of an `array.storage`";
  let arguments = (ins FlatSymbolRefAttr:$storage);
  let results = (outs Array_ViewType:$result);
  let assemblyFormat = "$storage attr-dict `:` qualified(type($result))";
  let extraClassDeclaration = [{ StorageOp lookUp(); }];
}

def Array_LocalOp : Array_Op<"local"> {
  let summary = "A local array, zeroed each time the op runs unless it is `uninitialized`";
  let arguments = (ins DenseI64ArrayAttr:$shape, UnitAttr:$uninitialized);
  let results = (outs Res<Array_ViewType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$shape attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Array_FromAddressOp : Array_Op<"from_address", [Pure]> {
  let summary = "A row-major view of the memory at an address";
  let description = [{ The extents, one an axis, have been checked not to be negative. }];
  let arguments = (ins I64:$address, Variadic<Array_Index>:$extents);
  let results = (outs Array_ViewType:$result);
  let assemblyFormat = "$address `[` ($extents^ `:` type($extents))? `]` attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Array_PickOp : Array_Op<"pick", [Pure]> {
  let summary = "Fixes the index of one axis, which the result lacks";
  let arguments = (ins Array_ViewType:$source, I32Attr:$axis, Array_Index:$index);
  let results = (outs Array_ViewType:$result);
  let assemblyFormat = [{
    $source `axis` $axis `at` $index `:` type($index) attr-dict `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$source, "unsigned":$axis, "::mlir::Value":$index)>];
  let hasVerifier = 1;
}

def Array_SliceOp : Array_Op<"slice", [Pure, AllTypesMatch<["source", "result"]>, AllTypesMatch<["start", "length"]>]> {
  let summary = "Narrows one axis to `length` elements from `start`";
  let arguments = (ins Array_ViewType:$source, I32Attr:$axis, Array_Index:$start, Array_Index:$length);
  let results = (outs Array_ViewType:$result);
  let assemblyFormat = [{
    $source `axis` $axis `at` $start `length` $length `:` type($start) attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Array_FieldOp : Array_Op<"field", [Pure]> {
  let summary = "One field of each record";
  let description = [{
    The field lies `offset` bytes into the record, through any nested structs, and holds scalars. `shape` is that of a
    vector or matrix, whose axes follow those of the source.
  }];
  let arguments = (ins Array_ViewType:$source, I64Attr:$offset, DenseI64ArrayAttr:$shape);
  let results = (outs Array_ViewType:$result);
  let assemblyFormat = "$source `at` $offset $shape attr-dict `:` qualified(type($source)) `->` qualified(type($result))";
  let hasVerifier = 1;
}

def Array_ExtentOp : Array_Op<"extent", [Pure]> {
  let summary = "The extent of one axis";
  let arguments = (ins Array_ViewType:$view, I32Attr:$axis);
  let results = (outs Array_Index:$result);
  let assemblyFormat = "$view `axis` $axis attr-dict `:` qualified(type($view)) `->` type($result)";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Array_PresentOp : Array_Op<"present", [Pure]> {
  let summary = "Whether an array that may be absent was given. An absent one has its extents, and the address zero";
  let arguments = (ins Array_ViewType:$view);
  let results = (outs I1:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
}

def Array_AddressOfOp : Array_Op<"address_of", [Pure]> {
  let summary = "The address of a view's first element";
  let arguments = (ins Array_ViewType:$view);
  let results = (outs I64:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
}

//===----------------------------------------------------------------------===//
// Accesses. Each has one index an axis, and every index is in bounds.
//===----------------------------------------------------------------------===//

def Array_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::kernelc::array";
  let description = [{ An op that touches one scalar of a view. }];
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::kernelc::array::ViewType>", "getView">,
    InterfaceMethod<"", "::mlir::OpOperand &", "getViewMutable">,
    InterfaceMethod<"", "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getIndicesMutable">
  ];
  let verify = [{ return ::kernelc::array::verifyAccess($_op); }];
}

class Array_ElementOfView<string name> : TypesMatchWith<"is an element of the view", "view", name,
    "::llvm::cast<::kernelc::array::ViewType>($_self).getElementType()">;

class Array_AccessOp<string mnemonic, list<Trait> traits> : Array_Op<mnemonic, traits # [Array_AccessOpInterface]> {
  string element = "$view `[` ($indices^ `:` type($indices))? `]` ";
  string ending = " attr-dict `:` qualified(type($view))";
}

def Array_LoadOp : Array_AccessOp<"load", [Array_ElementOfView<"result">,
                                           DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Reads a scalar";
  let description = [{ `invariant` says that nothing writes this memory during the launch, so the load has no effect. }];
  let arguments = (ins Array_ViewType:$view, Variadic<Array_Index>:$indices, UnitAttr:$invariant);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = element # ending;
  let hasFolder = 1;
}

def Array_StoreOp : Array_AccessOp<"store", [Array_ElementOfView<"value">]> {
  let summary = "Writes a scalar";
  let arguments = (ins Array_Scalar:$value, Arg<Array_ViewType, "", [MemWrite]>:$view, Variadic<Array_Index>:$indices);
  let assemblyFormat = "$value `,` " # element # ending;
}

def Array_AccumulateOp : Array_AccessOp<"accumulate", [Array_ElementOfView<"value">]> {
  let summary = "Adds to a scalar and never loses the update";
  let description = [{ `-=` adds the negated value. A pass fills in `sharing`, from which a back end picks the method. }];
  let arguments = (ins Array_Scalar:$value, Arg<Array_ViewType, "", [MemRead, MemWrite]>:$view,
                       Variadic<Array_Index>:$indices,
                       DefaultValuedAttr<Array_Sharing, "::kernelc::array::Sharing::Unknown">:$sharing);
  let assemblyFormat = "(`shared_by` $sharing^)? $value `,` " # element # ending;
}

def Array_AtomicOp : Array_AccessOp<"atomic", [Array_ElementOfView<"value">, Array_ElementOfView<"result">]> {
  let summary = "A relaxed read-modify-write, which gives the old value";
  let arguments = (ins Array_AtomicKind:$kind, Array_Scalar:$value, Arg<Array_ViewType, "", [MemRead, MemWrite]>:$view,
                       Variadic<Array_Index>:$indices);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$kind $value `,` " # element # ending;
}

def Array_CompareAndSwapOp : Array_AccessOp<"compare_and_swap", [Array_ElementOfView<"expected">,
    Array_ElementOfView<"value">, Array_ElementOfView<"result">]> {
  let summary = "Stores `value` if the scalar has the bits of `expected`, and gives the old value";
  let arguments = (ins Array_Scalar:$expected, Array_Scalar:$value, Arg<Array_ViewType, "", [MemRead, MemWrite]>:$view,
                       Variadic<Array_Index>:$indices);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$expected `,` $value `,` " # element # ending;
}

def Array_WholeViewOpInterface : OpInterface<"WholeViewOpInterface"> {
  let cppNamespace = "::kernelc::array";
  let description = [{ An op that may touch any part of a view, as those on a map do. }];
  let methods = [InterfaceMethod<"", "::mlir::TypedValue<::kernelc::array::ViewType>", "getView">];
  let extraClassDeclaration = [{
    bool writes() { return ::mlir::hasEffect<::mlir::MemoryEffects::Write>(getOperation()); }
  }];
}

def Array_SampleOp : Array_Op<"sample", [Pure, AttrSizedOperandSegments]> {
  let summary = "The channels of a texture under its linear filter, which may round the weights";
  let description = [{
    `exact` are the same channels as loads and arithmetic give them. They are the result where there is no texture unit,
    and their derivatives are the result's everywhere. `coordinates` are for the texture unit, x first.
  }];
  let arguments = (ins Array_ViewType:$view, Variadic<F32>:$coordinates, Variadic<F32>:$exact);
  let results = (outs Variadic<F32>:$channels);
  let assemblyFormat = [{
    $view `[` $coordinates `]` (`or` $exact^)? attr-dict `:` qualified(type($view)) `->` type($channels)
  }];
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

def Array_CheckOp : Array_Op<"check"> {
  let summary = "Faults unless a condition holds";
  let description = [{
    Each of up to three `values` takes the place of the next `{}` in the message, or of `{u}` if it is an unsigned
    64-bit number. With no values the message is plain text. An index is checked by one unsigned comparison, in i64
    unless both it and the extent fit an i32:

    ```mlir
    %inside = arith.cmpi ult, %i, %n : i32
    array.check index %inside, "index {} is out of bounds for axis 0 of 'src' (extent {})" (%i, %n : i32, i32)
    ```
  }];
  let arguments = (ins Array_CheckKind:$kind, I1:$condition, StrAttr:$message, Variadic<Array_Index>:$values);
  let assemblyFormat = "$kind $condition `,` $message (` ` `(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Array_AssumeOp : Array_Op<"assume"> {
  let summary = "Tells the analyses of a condition that holds from here on";
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Array_DemandOp : Array_Op<"demand", [HasParent<"KernelOp">]> {
  let summary = "In the prologue: the launcher refuses a residual buffer of fewer bytes";
  let arguments = (ins I64:$bytes);
  let assemblyFormat = "$bytes attr-dict";
}

def Array_PreferOp : Array_Op<"prefer", [HasParent<"KernelOp">]> {
  let summary = "In the prologue of a fast variant: the launcher takes the general one unless the condition holds";
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

//===----------------------------------------------------------------------===//
// Scalar operations that `arith` leaves undefined in part, and printing
//===----------------------------------------------------------------------===//

class Array_DivisionOp<string mnemonic> : Array_Op<mnemonic, [Pure, SameOperandsAndResultType, Elementwise]> {
  let description = [{ Never traps: `MIN / -1` wraps, and a divisor of zero, which a check rules out, counts as one. }];
  let arguments = (ins SignlessIntegerLike:$lhs, SignlessIntegerLike:$rhs, UnitAttr:$isUnsigned);
  let results = (outs SignlessIntegerLike:$result);
  let assemblyFormat = "(`unsigned` $isUnsigned^)? $lhs `,` $rhs attr-dict `:` type($result)";
  let hasFolder = 1;
}

def Array_DivOp : Array_DivisionOp<"div"> { let summary = "Integer quotient, truncated"; }
def Array_RemOp : Array_DivisionOp<"rem"> { let summary = "Integer remainder, with the sign of the dividend"; }

def Array_ToIntegerOp : Array_Op<"to_integer", [Pure, Elementwise]> {
  let summary = "Float to integer: truncates and saturates, and NaN gives zero";
  let arguments = (ins FloatLike:$value, UnitAttr:$isUnsigned);
  let results = (outs SignlessIntegerLike:$result);
  let assemblyFormat = "(`unsigned` $isUnsigned^)? $value attr-dict `:` type($value) `->` type($result)";
  let hasFolder = 1;
}

def Array_PrintOp : Array_Op<"print"> {
  let summary = "Prints one line";
  let description = [{
    Up to 32 `values` stand between the `texts`, of which there is one more. `isUnsigned` has an entry for each value.
  }];
  let arguments = (ins StrArrayAttr:$texts, Variadic<AnyTypeOf<[I1, I64, F32, F64]>>:$values,
                       DenseBoolArrayAttr:$isUnsigned);
  let assemblyFormat = "$texts (`(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
}

include "kernelc/Dialect/Array/IR/NativeOps.td"

#endif
