/// The language's scalar types.
#pragma once

#include <cstdint>

namespace kernelc {

enum class ScalarKind : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

} // namespace kernelc
