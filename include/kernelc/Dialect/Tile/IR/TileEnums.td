// The enums of the tile dialect.

#ifndef KERNELC_TILE_ENUMS_TD
#define KERNELC_TILE_ENUMS_TD

include "mlir/IR/EnumAttr.td"

def Tile_Reduction : I32EnumAttr<"Reduction", "a built-in way to combine; min and max are signed, or on floats", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Product", 1, "product">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">,
  I32EnumAttrCase<"ArgMin", 4, "argmin">,
  I32EnumAttrCase<"ArgMax", 5, "argmax">,
  I32EnumAttrCase<"Any", 6, "any">,
  I32EnumAttrCase<"All", 7, "all">
]> {
  let cppNamespace = "::kernelc::tile";
}

#endif
