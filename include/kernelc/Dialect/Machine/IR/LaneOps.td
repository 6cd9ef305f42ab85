// Accesses in which each lane of a SIMD register has several neighbouring scalars.

include "kernelc/Dialect/Machine/IR/MachineOps.td"

defvar Machine_Mask = VectorOfNonZeroRankOf<[I1]>;

def Machine_LanesLoadOp : Machine_AccessOp<"lanes_load", "getResult(0)", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads the components of each lane's vector or struct, which the next lane's follow without a gap";
  let arguments = (ins Machine_Base:$base, Array_Index:$offset, Optional<Machine_Mask>:$mask);
  let results = (outs Variadic<AnyVectorOfNonZeroRank>:$values);
  let assemblyFormat = element # "(`if` $mask^ `:` type($mask))?" # ending # "type($values)";
}

def Machine_LanesStoreOp : Machine_AccessOp<"lanes_store", "getValues()[0]",
    [MemoryEffects<[MemWrite]>, AttrSizedOperandSegments]> {
  let summary = "Writes them. If `streams` holds it may go past the caches, and the runtime fences";
  let arguments = (ins Variadic<AnyVectorOfNonZeroRank>:$values, Machine_Base:$base, Array_Index:$offset,
                       Optional<Machine_Mask>:$mask, Optional<I1>:$streams);
  let assemblyFormat = "`(` $values `)` " # element # "(`if` $mask^ `:` type($mask))? (`streams` $streams^)?" # ending
                       # "type($values)";
}

class Machine_LanesCopyOp<string mnemonic>
    : Machine_AccessOp<mnemonic, "getLocal().getType().getElementType()", [MemoryEffects<[MemRead, MemWrite]>]> {
  let arguments = (ins Machine_PointerType:$local, Machine_Base:$base, SignlessIntegerLike:$offset, I32:$count,
                       Optional<Machine_Mask>:$mask);
  let assemblyFormat = "$local `,` " # element # "`count` $count (`if` $mask^ `:` type($mask))?" # ending
                       # "qualified(type($local))";
}

def Machine_LanesFetchOp : Machine_LanesCopyOp<"lanes_fetch"> {
  let summary = "Copies `count` scalars, at least four, from each lane's offset to the start of its local array";
}

def Machine_LanesFlushOp : Machine_LanesCopyOp<"lanes_flush"> { let summary = "Copies them the other way"; }
