// The machine dialect.

#ifndef KERNELC_MACHINE_OPS_TD
#define KERNELC_MACHINE_OPS_TD

include "kernelc/Dialect/Array/IR/ArrayDialect.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Machine_Dialect : Dialect {
  let name = "machine";
  let cppNamespace = "::kernelc::machine";
  let summary = "Pointers, threads and SIMD lanes";
  let description = [{
    What is left when shapes are gone. Each op is one statement or expression of CUDA or C++, so the printers have
    nothing to decide.
  }];
  let dependentDialects = ["::kernelc::array::ArrayDialect"];
  let useDefaultTypePrinterParser = 1;
}

class Machine_Op<string mnemonic, list<Trait> traits = []> : Op<Machine_Dialect, mnemonic, traits>;

class Machine_Holder<string name, string keyword> : TypeDef<Machine_Dialect, name> {
  let mnemonic = keyword;
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
  let builders = [TypeBuilderWithInferredContext<(ins "::mlir::Type":$elementType),
                                                 "return $_get(elementType.getContext(), elementType);">];
}

def Machine_PointerType : Machine_Holder<"Pointer", "ptr"> {
  let summary = "A pointer. Its element type only makes the source readable: an access may have any type";
}

def Machine_SumType : Machine_Holder<"Sum", "sum"> { let summary = "A running sum, private to a thread"; }

def Machine_Base : AnyTypeOf<[Machine_PointerType, I64, VectorOfNonZeroRankOf<[I64]>], "pointer or address">;

def Machine_FuncOp : Machine_Op<"func", [IsolatedFromAbove, Symbol, SingleBlock, NoTerminator]> {
  let summary = "A variant of a kernel, or its plan";
  let description = [{
    The arguments are the launch's `slot_count` slots (see `kernelc/abi.h`), and then those of the function's own kind:
    a range of points on the CPU, the results of a plan, the shape of a GPU's bands. `resident_threads` tells the CUDA
    compiler how many threads are to fit in a multiprocessor, and so how many registers it may spend on early loads. A tile
    program has `threads_per_point`, and on a GPU `shared_bytes` for each point of a block.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$kernel, I32Attr:$slot_count, UnitAttr:$fast,
                       UnitAttr:$fastmath, OptionalAttr<DenseI32ArrayAttr>:$block_shape,
                       DefaultValuedAttr<I32Attr, "1">:$points_per_thread, UnitAttr:$persistent,
                       OptionalAttr<I32Attr>:$resident_threads, OptionalAttr<I32Attr>:$threads_per_point,
                       DefaultValuedAttr<I64Attr, "0">:$shared_bytes);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    ::mlir::ValueRange getExtraArguments() { return getBody()->getArguments().drop_front(getSlotCount()); }
  }];
}

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

def Machine_StoragePointerOp : Machine_Op<"storage_pointer", [Pure]> {
  let summary = "The start of an `array.storage`, which is aligned to 16 bytes";
  let arguments = (ins FlatSymbolRefAttr:$storage);
  let results = (outs Machine_PointerType:$result);
  let assemblyFormat = "$storage attr-dict `:` qualified(type($result))";
}

def Machine_LocalOp : Machine_Op<"local"> {
  let summary = "Bytes on the stack, zeroed unless `uninitialized`";
  let arguments = (ins I64Attr:$bytes, UnitAttr:$uninitialized);
  let results = (outs Res<Machine_PointerType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$bytes attr-dict `:` qualified(type($result))";
}

def Machine_AddressOp : Machine_Op<"address", [Pure]> {
  let summary = "A pointer as a number. If that is `only_tested`, no memory is reached through it";
  let arguments = (ins Machine_PointerType:$pointer, UnitAttr:$only_tested);
  let results = (outs I64:$result);
  let assemblyFormat = "$pointer attr-dict `:` qualified(type($pointer))";
}

def Machine_WidenOp : Machine_Op<"widen", [Pure, Elementwise]> {
  let summary = "Sign-extends an index that is in bounds";
  let description = [{ Unlike `arith.extsi` it cannot wrap between one lane and the next, so it keeps a stride. }];
  let arguments = (ins SignlessIntegerLike:$index);
  let results = (outs SignlessIntegerLike:$result);
  let assemblyFormat = "$index attr-dict `:` type($index) `to` type($result)";
}

def Machine_AlignedOp : Machine_Op<"aligned"> {
  let summary = "Stands for the alignments that the code under it will turn out to need";
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

def Machine_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::kernelc::machine";
  let description = [{ An op that touches memory from `offset` scalars, of its own type, after `base`. }];
  let methods = [
    InterfaceMethod<"", "::mlir::Value", "getBase">,
    InterfaceMethod<"", "::mlir::Value", "getOffset">,
    InterfaceMethod<"", "::mlir::Type", "getScalarType">
  ];
}

class Machine_AccessOp<string mnemonic, string typed, list<Trait> traits = []>
    : Machine_Op<mnemonic, traits # [Machine_AccessOpInterface]> {
  string element = "$base `[` $offset `]` ";
  string ending = " attr-dict `:` type($base) `,` type($offset) `,` ";
  let extraClassDeclaration = "::mlir::Type getScalarType() { return ::mlir::getElementTypeOrSelf(" # typed # "); }";
}

defvar Machine_Effects = DeclareOpInterfaceMethods<MemoryEffectsOpInterface>;

def Machine_LoadOp : Machine_AccessOp<"load", "getResult()", [Machine_Effects]> {
  let summary = "Reads a scalar, or one for each lane";
  let description = [{
    Lanes have a base or an offset each, or else lie `stride` scalars apart. Those outside `mask` touch nothing.
    A scalar that `mask` leaves out is zero.
  }];
  let arguments = (ins Machine_Base:$base, SignlessIntegerLike:$offset, Optional<BoolLike>:$mask, UnitAttr:$invariant,
                       DefaultValuedAttr<I64Attr, "1">:$stride);
  let results = (outs AnyType:$result);
  let assemblyFormat = element # "(`if` $mask^ `:` type($mask))?" # ending # "type($result)";
}

def Machine_StoreOp : Machine_AccessOp<"store", "getValue()", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes a scalar, or one for each lane, placed as `machine.load` has them";
  let arguments = (ins AnyType:$value, Machine_Base:$base, SignlessIntegerLike:$offset, Optional<BoolLike>:$mask,
                       DefaultValuedAttr<I64Attr, "1">:$stride);
  let assemblyFormat = "$value `,` " # element # "(`if` $mask^ `:` type($mask))?" # ending # "type($value)";
}

def Machine_WideLoadOp : Machine_AccessOp<"wide_load", "getResult(0)", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads neighbouring scalars in one access, which is aligned to its size";
  let description = [{ One with a `mask` is invariant, and gives zeros where that is false. }];
  let arguments = (ins Machine_Base:$base, Array_Index:$offset, Optional<I1>:$mask, UnitAttr:$invariant);
  let results = (outs Variadic<Array_Scalar>:$values);
  let assemblyFormat = element # "(`if` $mask^)?" # ending # "type($values)";
}

def Machine_WideStoreOp : Machine_AccessOp<"wide_store", "getValues()[0]", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes neighbouring scalars in one access, which is aligned to its size";
  let arguments = (ins Variadic<Array_Scalar>:$values, Machine_Base:$base, Array_Index:$offset);
  let assemblyFormat = "`(` $values `)` " # element # ending # "type($values)";
}

def Machine_AddOp : Machine_AccessOp<"add", "getValue()", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "An atomic add with no result";
  let description = [{
    A zero may be the sum of nothing, at an index that was never checked, so it is not added. Where `sharing` is known,
    the lanes or threads that add to one element together sum first. If it is `owned`, other lanes may add to the element
    but no other thread does: that add is plain, and its index is in bounds.
  }];
  let arguments = (ins Array_Scalar:$value, Machine_Base:$base, Array_Index:$offset, Array_Sharing:$sharing);
  let assemblyFormat = "`shared_by` $sharing $value `,` " # element # ending # "type($value)";
}

def Machine_WideAddOp : Machine_AccessOp<"wide_add", "getValues()[0]", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "A `machine.add` to each of up to 32 neighbouring scalars";
  let description = [{
    If `sharing` is unknown they are f32, and the one after the first `lead` is aligned to 16 bytes, or a pair to 8.
    Or else they are `scattered`: at most four, at a place that has nothing to do with the next thread's. Or they are `sliding`:
    f32 of any alignment, which for the next thread mostly lie one further on.
  }];
  let arguments = (ins Variadic<Array_Scalar>:$values, Machine_Base:$base, Array_Index:$offset, Array_Sharing:$sharing,
                       I64Attr:$lead, UnitAttr:$scattered, UnitAttr:$sliding);
  let assemblyFormat = "`shared_by` $sharing `(` $values `)` " # element # ending # "type($values)";
}

def Machine_PrefetchOp : Machine_AccessOp<"prefetch", "getScalar()"> {
  let summary = "Starts to bring a scalar into the cache, on a GPU the second-level one. It need not be in bounds";
  let arguments = (ins Machine_Base:$base, Array_Index:$offset, TypeAttr:$scalar, Optional<I1>:$mask);
  let builders = [OpBuilder<(ins "::mlir::Value":$base, "::mlir::Value":$offset, "::mlir::Type":$scalar),
                            "build($_builder, $_state, base, offset, scalar, ::mlir::Value());">];
  let assemblyFormat = element # "(`if` $mask^)?" # ending # "$scalar";
}

def Machine_AtomicOp : Machine_AccessOp<"atomic", "getValue()",
    [MemoryEffects<[MemRead, MemWrite]>, AllTypesMatch<["value", "result"]>]> {
  let summary = "As `array.atomic`";
  let description = [{
    `sharing` is given only for a minimum or maximum whose result is unused. With `neighbours` the threads of a warp
    find theirs first, and a value that could change nothing may have a place that does not exist.
  }];
  let arguments = (ins Array_AtomicKind:$kind, Array_Scalar:$value, Machine_Base:$base, Array_Index:$offset,
                       DefaultValuedAttr<Array_Sharing, "::kernelc::array::Sharing::Unknown">:$sharing);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$kind (`shared_by` $sharing^)? $value `,` " # element # ending # "type($value)";
}

def Machine_CompareAndSwapOp : Machine_AccessOp<"compare_and_swap", "getValue()",
    [MemoryEffects<[MemRead, MemWrite]>, AllTypesMatch<["expected", "value", "result"]>]> {
  let summary = "As `array.compare_and_swap`";
  let arguments = (ins Array_Scalar:$expected, Array_Scalar:$value, Machine_Base:$base, Array_Index:$offset);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$expected `,` $value `,` " # element # ending # "type($value)";
}

def Machine_CallOp : Machine_Op<"call", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Runs the entry of a native section or a map's probing loop, which gives its results through references";
  let description = [{
    A native entry has the arguments of `array.native_call`, and then its seeds. A view has become i64s: its address, its extents
    and its strides in bytes. In an adjoint the address and the strides of its gradient follow; an absent one has the address zero.
  }];
  let arguments = (ins StrAttr:$entry, Variadic<Array_Scalar>:$arguments);
  let results = (outs Variadic<Array_Scalar>:$results);
  let assemblyFormat = "$entry `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)";
}

//===----------------------------------------------------------------------===//
// Private sums
//===----------------------------------------------------------------------===//

class Machine_ElementOfSum<string name> : TypesMatchWith<"has the type of the sum", "sum", name,
    "::llvm::cast<::kernelc::machine::SumType>($_self).getElementType()">;

def Machine_SumOp : Machine_Op<"sum"> {
  let summary = "Starts a sum at zero";
  let results = (outs Res<Machine_SumType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Machine_IncreaseOp : Machine_Op<"increase", [Machine_ElementOfSum<"value">]> {
  let summary = "Adds to a sum";
  let arguments = (ins Arg<Machine_SumType, "", [MemRead, MemWrite]>:$sum, AnyType:$value);
  let assemblyFormat = "$sum `by` $value attr-dict `:` qualified(type($sum))";
}

def Machine_ExtremeOp : Machine_Op<"extreme", [TypesMatchWith<"holds its start", "result", "start",
    "::llvm::cast<::kernelc::machine::SumType>($_self).getElementType()">]> {
  let summary = "Starts a running minimum or maximum, which is held as a sum is";
  let arguments = (ins Array_Scalar:$start);
  let results = (outs Res<Machine_SumType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$start attr-dict `:` qualified(type($result))";
}

def Machine_ChallengeOp : Machine_Op<"challenge", [Machine_ElementOfSum<"value">]> {
  let summary = "Replaces a running minimum or maximum by a value that is beyond it";
  let arguments = (ins Array_AtomicKind:$kind, Arg<Machine_SumType, "", [MemRead, MemWrite]>:$sum, AnyType:$value);
  let assemblyFormat = "$kind $sum `by` $value attr-dict `:` qualified(type($sum))";
}

def Machine_TotalOp : Machine_Op<"total", [Machine_ElementOfSum<"result">]> {
  let summary = "What a sum has come to";
  let arguments = (ins Arg<Machine_SumType, "", [MemRead]>:$sum);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$sum attr-dict `:` qualified(type($sum))";
}

def Machine_PoolRowsOp : Machine_Op<"pool_rows", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Where a warp spans several rows or tile programs, one thread gets the sum of their values for one `offset`, and the others zero";
  let arguments = (ins Array_Scalar:$value, Array_Index:$offset);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$value `for` $offset attr-dict `:` type($value) `,` type($offset)";
}

//===----------------------------------------------------------------------===//
// Threads and lanes
//===----------------------------------------------------------------------===//

class Machine_ThreadOp<string mnemonic> : Machine_Op<mnemonic, [Pure]> {
  let arguments = (ins I32Attr:$dimension, DefaultValuedAttr<I32Attr, "1">:$group);
  let description = [{ With `group`, so many neighbouring threads along x count as one, and a block is a line. }];
  let results = (outs Array_Index:$result);
  let assemblyFormat = "$dimension attr-dict `:` type($result)";
}

def Machine_ThreadIndexOp : Machine_ThreadOp<"thread_index"> {
  let summary = "This GPU thread's place in the whole launch, along x (0), y or z";
}

def Machine_ThreadCountOp : Machine_ThreadOp<"thread_count"> {
  let summary = "The number of GPU threads in the whole launch, along x (0), y or z";
}

def Machine_SchedulingFenceOp : Machine_Op<"scheduling_fence"> {
  let summary = "Does nothing, but `ptxas` moves no instruction across it";
  let assemblyFormat = "attr-dict";
}

def Machine_DivideAllOp : Machine_Op<"divide_all", [Pure]> {
  let summary = "Divides several floats by one, each rounded as by `arith.divf`";
  let arguments = (ins F32:$divisor, Variadic<F32>:$numerators);
  let results = (outs Variadic<F32>:$quotients);
}

def Machine_EachLaneOp : Machine_Op<"each_lane", [SingleBlock, RecursiveMemoryEffects]> {
  let summary = "Runs scalar code for each lane of a mask in turn, and collects what it yields";
  let description = [{ The block's argument is the number of the lane. }];
  let arguments = (ins VectorOfNonZeroRankOf<[I1]>:$mask);
  let results = (outs Variadic<AnyVectorOfNonZeroRank>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$mask `:` type($mask) (`->` type($results)^)? attr-dict-with-keyword $region";
}

def Machine_YieldOp : Machine_Op<"yield", [Pure, Terminator, HasParent<"EachLaneOp">]> {
  let arguments = (ins Variadic<Array_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

include "kernelc/Dialect/Machine/IR/GroupOps.td"
include "kernelc/Dialect/Machine/IR/TextureOps.td"
include "kernelc/Dialect/Machine/IR/WarpOps.td"

#endif
