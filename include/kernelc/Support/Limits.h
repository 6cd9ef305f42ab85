/// The sizes past which a program is refused. They keep the time, memory and stack of a compilation bounded.
#pragma once

#include <cstdint>

namespace kernelc::limits {

/// Of a file and all that it imports.
constexpr int64_t sourceBytes = 16 << 20;
/// Of brackets, blocks, prefix operators and `?:`; of postfix operators in a row; of structs in structs.
constexpr int64_t nesting = 256;
/// Of a name or a number.
constexpr int64_t tokenLength = 1024;
constexpr int64_t arrayRank = 6;
constexpr int64_t gridAxes = 6;
/// Of `@block`.
constexpr int64_t blockThreads = 1024;
constexpr int64_t tileRank = 4;
constexpr int64_t tileBytes = 1 << 20;
/// Of `@warps` and `@stages`.
constexpr int64_t warps = 32;
constexpr int64_t stages = 16;
constexpr int64_t localArrayBytes = 16 << 10;
/// Of all globals together.
constexpr int64_t globalBytes = 1 << 30;
constexpr int64_t scalarsInValue = 4096;
constexpr int64_t printedScalars = 32;
constexpr int64_t callDepth = 1024;
/// Of expressions, counted through the constants and types that they name before those are defined.
constexpr int64_t definitionDepth = 8192;
/// Of branches and loops in a function, once the code after each early exit has become a branch.
constexpr int64_t regionDepth = 1024;
/// Scalar operations in a module, with every call replaced by its body.
constexpr int64_t operations = 4'000'000;

} // namespace kernelc::limits
