// The array dialect and its types.

#ifndef KERNELC_ARRAY_DIALECT_TD
#define KERNELC_ARRAY_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Array_Dialect : Dialect {
  let name = "array";
  let cppNamespace = "::kernelc::array";
  let summary = "Kernels over grids, and the shaped views that they read and write";
  let description = [{
    A kernel is a scalar program that runs once per grid point. Vectors, matrices and structs are already split into
    scalars, so every access moves one scalar and every analysis deals with one kind of value. Nothing here knows of
    threads or SIMD lanes.

    Accesses check nothing. Each is preceded by explicit `array.check` ops, which passes prove and remove.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

class Array_Op<string mnemonic, list<Trait> traits = []> : Op<Array_Dialect, mnemonic, traits>;

def Array_RecordType : TypeDef<Array_Dialect, "Record"> {
  let mnemonic = "record";
  let summary = "The bytes of a struct in memory; `array.field` reaches into it";
  let parameters = (ins "int64_t":$size, "int64_t":$alignment);
  let assemblyFormat = "`<` $size `,` $alignment `>`";
}

def Array_ViewType : TypeDef<Array_Dialect, "View"> {
  let mnemonic = "view";
  let summary = "Strided memory of scalars or records";
  let description = [{
    The components of a vector or matrix are further axes: a `vec3[n]` is a `!array.view<f32, 2>`. Extents are SSA
    values, constant or not, of the op that made the view. A `bool` is an `i1`, which takes one byte.
  }];
  let parameters = (ins "::mlir::Type":$elementType, "unsigned":$rank);
  let assemblyFormat = "`<` $elementType `,` $rank `>`";
  let extraClassDeclaration = [{
    int64_t getElementSize() const;
    int64_t getElementAlignment() const;
  }];
}

def Array_Index : AnyTypeOf<[I32, I64], "signed index">;
def Array_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat], "scalar">;

def Array_CheckKind : I32EnumAttr<"CheckKind", "what a check guards", [
  I32EnumAttrCase<"Index", 0, "index">,
  I32EnumAttrCase<"Division", 1, "division">,
  I32EnumAttrCase<"Shape", 2, "shape">,
  I32EnumAttrCase<"Assertion", 3, "assertion">,
  I32EnumAttrCase<"Map", 4, "map">
]> {
  let cppNamespace = "::kernelc::array";
}

def Array_AtomicKind : I32EnumAttr<"AtomicKind", "read-modify-write operation; min and max are signed, or on floats", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Min", 1, "min">,
  I32EnumAttrCase<"Max", 2, "max">,
  I32EnumAttrCase<"UnsignedMin", 3, "umin">,
  I32EnumAttrCase<"UnsignedMax", 4, "umax">,
  I32EnumAttrCase<"And", 5, "and">,
  I32EnumAttrCase<"Or", 6, "or">,
  I32EnumAttrCase<"Xor", 7, "xor">,
  I32EnumAttrCase<"Exchange", 8, "exchange">
]> {
  let cppNamespace = "::kernelc::array";
}

def Array_Sharing : I32EnumAttr<"Sharing", "which grid points add to one element", [
  // Any may.
  I32EnumAttrCase<"Unknown", 0, "unknown">,
  // One alone.
  I32EnumAttrCase<"Owned", 1, "owned">,
  // Neighbours along the last grid axis, when they get there together.
  I32EnumAttrCase<"Neighbours", 2, "neighbours">,
  // All of a row: the index is fixed once the other axes are.
  I32EnumAttrCase<"Row", 3, "row">,
  // All of the grid: the index is fixed at launch.
  I32EnumAttrCase<"Grid", 4, "grid">
]> {
  let cppNamespace = "::kernelc::array";
}

def Array_Section : I32EnumAttr<"Section", "which text of a native function runs", [
  I32EnumAttrCase<"Body", 0, "body">,
  I32EnumAttrCase<"Replay", 1, "replay">,
  I32EnumAttrCase<"Adjoint", 2, "adjoint">
]> {
  let cppNamespace = "::kernelc::array";
}

#endif
