/// From a native call to the C++ function behind it.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"
#include "kernelc/Support/Section.h"

namespace kernelc::array {

/// Null if the callee lacks the section for this target. The name is the same for all targets that have it.
inline mlir::StringAttr entryOf(NativeCallOp call, Target target) {
  auto callee = mlir::SymbolTable::lookupNearestSymbolFrom<NativeOp>(call, call.getCalleeAttr());
  mlir::DictionaryAttr entries = target == Target::Cpu ? callee.getCpuAttr() : callee.getCudaAttr();
  return entries ? entries.getAs<mlir::StringAttr>(stringifyEnum(call.getSection())) : nullptr;
}

} // namespace kernelc::array
