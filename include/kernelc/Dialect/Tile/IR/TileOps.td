// The tile dialect.

#ifndef KERNELC_TILE_OPS_TD
#define KERNELC_TILE_OPS_TD

include "kernelc/Dialect/Array/IR/ArrayDialect.td"
include "kernelc/Dialect/Tile/IR/TileEnums.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::kernelc::tile";
  let summary = "Sequential programs over small arrays of constant shape";
  let description = [{
    A tile is a value of the built-in tensor type, with no layout. It passes through functions, branches and loops like a
    scalar. A `tile kernel` is an `array.kernel` with the unit attribute `tile.program`, and `tile.warps` and
    `tile.stages` (i32) where the user gave them.

    Whatever is defined element by element (arithmetic, broadcasting, `map`, slices, gathers, transposes, assigning a
    part) is one `tile.each` around scalar code, so checks, ranges and derivative rules are those of scalars.
  }];
  let dependentDialects = ["::kernelc::array::ArrayDialect"];
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Tile_Tile : StaticShapeTensorOf<[Array_Scalar]>;

def Tile_EachOp : Tile_Op<"each", [SingleBlock, RecursiveMemoryEffects]> {
  let summary = "Runs scalar code for each element of a shape, in any order, and makes tiles of what it yields";
  let description = [{
    The block has one i32 index an axis. It holds no tile op but `tile.extract`. With no results it is there for its
    stores and adds; the front end keeps loads of an array and writes to it in separate ops.
  }];
  let arguments = (ins DenseI64ArrayAttr:$shape);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$shape (`->` type($results)^)? attr-dict-with-keyword $region";
  let hasVerifier = 0;
  let hasRegionVerifier = 1;
  let skipDefaultBuilders = 1;
  // `body` builds with this same builder, from the indices, and returns the scalars to yield.
  let builders = [OpBuilder<(ins "::llvm::ArrayRef<int64_t>":$shape,
      "::llvm::function_ref<::llvm::SmallVector<::mlir::Value>(::mlir::ValueRange)>":$body)>];
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, Terminator]> {
  let arguments = (ins Variadic<Array_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 0;
}

def Tile_ExtractOp : Tile_Op<"extract", [NoMemoryEffect, TypesMatchWith<"is an element of the tile", "tile", "result",
    "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">]> {
  let summary = "One element, inside a `tile.each` or not. The indices have been checked";
  let arguments = (ins Tile_Tile:$tile, Variadic<I32>:$indices);
  let results = (outs Array_Scalar:$result);
  let assemblyFormat = "$tile `[` $indices `]` attr-dict `:` type($tile)";
}

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments]> {
  let summary = "Reads a window of an array";
  let description = [{
    With `offsets`, one an axis and all of one type, what lies outside the array is `fill`. With neither, the array has
    the tile's shape.
  }];
  let arguments = (ins Arg<Array_ViewType, "", [MemRead]>:$view, Variadic<Array_Index>:$offsets, Optional<Array_Scalar>:$fill);
  let results = (outs Tile_Tile:$result);
}

def Tile_StoreOp : Tile_Op<"store"> {
  let summary = "Writes a window of an array, or with `adds` accumulates into it. `offsets` are as for `tile.load`";
  let arguments = (ins Tile_Tile:$tile, Arg<Array_ViewType, "", [MemRead, MemWrite]>:$view, Variadic<Array_Index>:$offsets,
                       UnitAttr:$adds);
}

def Tile_ReduceOp : Tile_Op<"reduce", [Pure]> {
  let summary = "A built-in reduction along `axis`, or of the whole tile";
  let description = [{
    The result has the tile's rank, with an extent of one for each reduced axis. `argmin` and `argmax` give i32, the
    row-major position for a whole tile, and the first of equals. `min` and `max` ignore a NaN.
  }];
  let arguments = (ins Tile_Tile:$tile, Tile_Reduction:$kind, OptionalAttr<I32Attr>:$axis, UnitAttr:$isUnsigned);
  let results = (outs Tile_Tile:$result);
}

class Tile_CombiningOp<string mnemonic> : Tile_Op<mnemonic, [SingleBlock, RecursiveMemoryEffects]> {
  let description = [{ The region takes an earlier and a later value and yields their combination, which is associative. }];
  let results = (outs Tile_Tile:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "operands `:` functional-type(operands, results) attr-dict-with-keyword $region";
}

def Tile_FoldOp : Tile_CombiningOp<"fold"> {
  let summary = "`reduce(f, t)`, with a result shaped like that of `tile.reduce`";
  let arguments = (ins Tile_Tile:$tile, OptionalAttr<I32Attr>:$axis);
}

def Tile_ScanOp : Tile_CombiningOp<"scan"> {
  let summary = "An inclusive scan";
  let arguments = (ins Tile_Tile:$tile, I32Attr:$axis);
}

def Tile_ArgsortOp : Tile_Op<"argsort", [Pure]> {
  let summary = "The i32 positions that sort an axis, stably and with NaN last. `sort` gathers by them";
  let arguments = (ins Tile_Tile:$tile, I32Attr:$axis, UnitAttr:$isUnsigned);
  let results = (outs Tile_Tile:$result);
}

def Tile_ScatterAddOp : Tile_Op<"scatter_add", [NoMemoryEffect, AllTypesMatch<["tile", "result"]>]> {
  let summary = "A tile of rank 1 with `values` added at `positions`, which are i32 of their shape and have been checked";
  let arguments = (ins Tile_Tile:$tile, Tile_Tile:$positions, Tile_Tile:$values);
  let results = (outs Tile_Tile:$result);
}

def Tile_DotOp : Tile_Op<"dot", [Pure]> {
  let summary = "The matrix product, plus `addend`. Half floats give f32, and i8, which is signed, gives i32";
  let description = [{ The rows of `lhs` and the columns of `rhs` may be padded to a power of two, with anything. }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs, Optional<Tile_Tile>:$addend);
  let results = (outs Tile_Tile:$result);
}

def Tile_ProductOp : Tile_Op<"product"> {
  let summary = "`tile.dot` once tiles are local arrays: adds the product to `sums`";
  let arguments = (ins Arg<Array_ViewType, "", [MemRead]>:$lhs, Arg<Array_ViewType, "", [MemRead]>:$rhs,
                       Arg<Array_ViewType, "", [MemRead, MemWrite]>:$sums);
  let hasVerifier = 0;
}

def Tile_DerivativeProductOp : Tile_Op<"derivative_product"> {
  let summary = "A `tile.product` of gradients or tangents, whose zeros silence any slope, even an infinite one";
  let description = [{
    `slopes` is an operand of the product that was differentiated, and has its type and its padding. The others have the
    type of that product's sums.
  }];
  let arguments = (ins Arg<Array_ViewType, "", [MemRead]>:$derivatives, Arg<Array_ViewType, "", [MemRead]>:$slopes,
                       Arg<Array_ViewType, "", [MemRead, MemWrite]>:$sums, UnitAttr:$slopesOnLeft,
                       UnitAttr:$slopesTransposed);
  let hasVerifier = 0;
}

#endif
