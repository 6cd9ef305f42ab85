// Accesses by which the lanes of a SIMD register cover a stretch of memory with no gaps. Each lane has as many
// neighbouring scalars as there are values, and the next lane's follow.

include "kernelc/Dialect/Machine/IR/MachineOps.td"

defvar Machine_Mask = VectorOfNonZeroRankOf<[I1]>;

def Machine_LanesLoadOp : Machine_AccessOp<"lanes_load", "getResult(0)", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads the components of each lane's vector or struct";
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
