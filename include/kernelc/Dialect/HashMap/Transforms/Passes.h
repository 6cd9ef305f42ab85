/// The passes over the hashmap dialect. Passes.td describes each.
#pragma once

#include "kernelc/Dialect/HashMap/IR/HashMapOps.h"

#include "mlir/Pass/Pass.h"

namespace kernelc::hashmap {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernelc/Dialect/HashMap/Transforms/Passes.h.inc"

} // namespace kernelc::hashmap
