// The hashmap dialect.

#ifndef KERNELC_HASHMAP_OPS_TD
#define KERNELC_HASHMAP_OPS_TD

include "kernelc/Dialect/Array/IR/ArrayOps.td"
include "kernelc/Dialect/HashMap/IR/HashMapEnums.td"

def HashMap_Dialect : Dialect {
  let name = "hashmap";
  let cppNamespace = "::kernelc::hashmap";
  let summary = "Maps, sets and multimaps in memory that the caller owns";
  let description = [{
    A map is a view of 64-bit words, so it is passed, chosen and tested for overlap like an array. Each op is atomic, and
    stays whole until code is printed; by then `classify-maps` has told it what else the kernel does to the map. No op
    faults: one that can fail gives an `Outcome`, and an `array.check` follows. A set's values are zeros of i32.
  }];
  let dependentDialects = ["::kernelc::array::ArrayDialect"];
}

def HashMap_MapOpInterface : OpInterface<"MapOpInterface"> {
  let cppNamespace = "::kernelc::hashmap";
  let description = [{ What all ops of the dialect have. Their first operands are the view and its number of buckets. }];
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::kernelc::array::ViewType>", "getView">,
    InterfaceMethod<"", "::kernelc::hashmap::Family", "getFamily">,
    InterfaceMethod<"", "::mlir::Type", "getKeyType">,
    InterfaceMethod<"", "::mlir::Type", "getValueType">,
    InterfaceMethod<"", "::kernelc::hashmap::Use", "getUse">,
    InterfaceMethod<"", "void", "setUse", (ins "::kernelc::hashmap::Use":$use)>
  ];
}

def HashMap_Key : AnyTypeOf<[I32, I64], "key">;
def HashMap_Value : AnyTypeOf<[I32, I64, F32, F64], "value">;

class HashMap_Op<string mnemonic, list<MemoryEffect> effects, dag inputs, dag outputs>
    : Op<HashMap_Dialect, mnemonic, [Array_WholeViewOpInterface, HashMap_MapOpInterface]> {
  let arguments = !con((ins Arg<Array_ViewType, "", effects>:$view, I64:$buckets), inputs,
                       (ins HashMap_Family:$family, TypeAttrOf<HashMap_Key>:$key_type,
                            TypeAttrOf<HashMap_Value>:$value_type,
                            DefaultValuedAttr<HashMap_Use, "::kernelc::hashmap::Use::Erasing">:$use));
  let results = outputs;
  let assemblyFormat = [{
    $family `<` $key_type `,` $value_type `>` ($use^)? `(` operands `)` attr-dict `:` functional-type(operands, results)
  }];
}

class HashMap_ReadingOp<string mnemonic, dag inputs, dag outputs> : HashMap_Op<mnemonic, [MemRead], inputs, outputs>;
class HashMap_WritingOp<string mnemonic, dag inputs, dag outputs>
    : HashMap_Op<mnemonic, [MemRead, MemWrite], inputs, outputs>;

defvar HashMap_Pair = (ins HashMap_Key:$key, HashMap_Value:$value);

def HashMap_FindOp : HashMap_ReadingOp<"find", (ins HashMap_Key:$key), (outs HashMap_Value:$value, I1:$found)> {
  let summary = "The value of a key in a map or a set, or zero";
}

def HashMap_InsertOp : HashMap_WritingOp<"insert", HashMap_Pair, (outs HashMap_Value:$stored, I32:$outcome)> {
  let summary = "Adds a pair unless the key is there, and gives the key's value. A multimap always adds";
}

def HashMap_AssignOp : HashMap_WritingOp<"assign", HashMap_Pair, (outs I32:$outcome)> {
  let summary = "Adds a pair, or replaces the key's value";
}

def HashMap_AddOp : HashMap_WritingOp<"add", HashMap_Pair, (outs I32:$outcome)> {
  let summary = "Adds a pair, or adds to the key's value";
}

def HashMap_ReplaceOp : HashMap_WritingOp<"replace",
    (ins HashMap_Key:$key, HashMap_Value:$expected, HashMap_Value:$value, I32:$attempt), (outs I32:$outcome)> {
  let summary = "Replaces the key's value if that has the bits of `expected`; if not, waits the longer the later the attempt";
}

def HashMap_EraseOp : HashMap_WritingOp<"erase", (ins HashMap_Key:$key), (outs I32:$outcome)> {
  let summary = "Removes a key from a map or a set";
}

def HashMap_ChainOp : HashMap_ReadingOp<"chain", (ins HashMap_Key:$key), (outs I64:$cursor, I32:$count)> {
  let summary = "A cursor at the first value of a key in a multimap, or zero, and the number of its values";
}

def HashMap_NextOp : HashMap_ReadingOp<"next", (ins I64:$cursor),
                                       (outs HashMap_Value:$value, I64:$following, I32:$outcome)> {
  let summary = "The value at a cursor, and the next cursor. At a cursor of zero, both are zero";
}

def HashMap_SlotOp : HashMap_ReadingOp<"slot", (ins I64:$number),
                                       (outs HashMap_Key:$key, HashMap_Value:$value, I1:$occupied)> {
  let summary = "What a slot holds. Its number is in bounds";
}

def HashMap_ResetOp : HashMap_WritingOp<"reset", (ins I64:$number), (outs)> {
  let summary = "Zeroes a slot, and its share of all else in the map. Its number is in bounds";
}

#endif
