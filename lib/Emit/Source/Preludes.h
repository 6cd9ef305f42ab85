/// The text that generated code starts with: `types`, then `cpu` or `cuda`, then `common`. `simd` is repeated for each
/// instruction set, since a function that takes vectors has to be compiled for its caller's. CUDA with tile programs
/// adds `tile`.
#pragma once

namespace kernelc::prelude {

constexpr const char *types =
#include "types.prelude.inc"
    ;
constexpr const char *cpu =
#include "cpu.prelude.inc"
    ;
constexpr const char *cuda =
#include "cuda.prelude.inc"
    ;
constexpr const char *common =
#include "common.prelude.inc"
    ;
constexpr const char *tile =
#include "tile.prelude.inc"
    ;
constexpr const char *simd =
#include "simd.prelude.inc"
    ;

} // namespace kernelc::prelude
