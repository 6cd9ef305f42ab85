/// For the calls that name a template of the prelude.
#pragma once

#include "mlir/IR/Types.h"

namespace kernelc {

/// The C++ type of a scalar of 32 or 64 bits.
inline const char *spellWord(mlir::Type type) {
  if (type.isInteger())
    return type.isInteger(32) ? "int32_t" : "int64_t";
  return type.isF32() ? "float" : "double";
}

} // namespace kernelc
