// A GPU's texture units. Part of MachineOps.td.

#ifndef KERNELC_MACHINE_TEXTURE_OPS_TD
#define KERNELC_MACHINE_TEXTURE_OPS_TD

class Machine_TextureOp<string mnemonic, list<Trait> traits> : Machine_Op<mnemonic, traits> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Machine_FetchOp : Machine_TextureOp<"fetch", [Pure]> {
  let summary = "What a texture object gives at coordinates, x first: an f32 or an i32 for each channel";
  let arguments = (ins I64:$object, Variadic<F32>:$coordinates);
  let results = (outs Variadic<AnyTypeOf<[F32, I32]>>:$channels);
}

def Machine_SurfaceLoadOp : Machine_TextureOp<"surface_load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads neighbouring scalars of a surface, `offset` of them into the row at `y` and `z`";
  let description = [{ The access is aligned to its size. An index that the surface's `rank` lacks is zero. }];
  let arguments = (ins I64:$object, I32:$offset, I32:$y, I32:$z, I32Attr:$rank);
  let results = (outs Variadic<Array_Scalar>:$values);
}

def Machine_SurfaceStoreOp : Machine_TextureOp<"surface_store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes neighbouring scalars of a surface, placed as `machine.surface_load` has them";
  let arguments = (ins I64:$object, I32:$offset, I32:$y, I32:$z, Variadic<Array_Scalar>:$values, I32Attr:$rank);
}

#endif
