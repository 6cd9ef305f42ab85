// The enumerations of the hashmap dialect.

#ifndef KERNELC_HASHMAP_ENUMS_TD
#define KERNELC_HASHMAP_ENUMS_TD

include "mlir/IR/EnumAttr.td"

def HashMap_Family : I32EnumAttr<"Family", "how a map holds values", [
  I32EnumAttrCase<"Map", 0, "hashmap">,
  I32EnumAttrCase<"Set", 1, "hashset">,
  I32EnumAttrCase<"Multimap", 2, "multimap">
]> {
  let cppNamespace = "::kernelc::hashmap";
}

def HashMap_Use : I32EnumAttr<"Use", "the most that a kernel does to a map", [
  // Slots stay as they are, so loads may be cached.
  I32EnumAttrCase<"Reading", 0, "reading">,
  // Slots only fill, so no lock is needed.
  I32EnumAttrCase<"Inserting", 1, "inserting">,
  I32EnumAttrCase<"Erasing", 2, "erasing">
]> {
  let cppNamespace = "::kernelc::hashmap";
}

#endif
