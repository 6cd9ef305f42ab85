// The passes over the hashmap dialect.

include "mlir/Pass/PassBase.td"

def ClassifyMaps : Pass<"classify-maps", "::kernelc::array::KernelOp"> {
  let summary = "Tell each operation on a map whether the kernel only reads that map, inserts, or erases too";
}
