/// The text that generated code starts with: `types`, then `cpu` or `cuda`, then `common`. `simd` is repeated for each
/// instruction set, since a function that takes vectors has to be compiled for its caller's. The others are
/// added where they are used; `map` follows its target's part.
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
constexpr const char *adds =
#include "adds.prelude.inc"
    ;
constexpr const char *division =
#include "division.prelude.inc"
    ;
constexpr const char *warp =
#include "warp.prelude.inc"
    ;
constexpr const char *tile =
#include "tile.prelude.inc"
    ;
constexpr const char *hopper =
#include "hopper.prelude.inc"
    ;
constexpr const char *texture =
#include "texture.prelude.inc"
    ;
constexpr const char *map =
#include "map.prelude.inc"
    ;
constexpr const char *mapOnCpu =
#include "map_cpu.prelude.inc"
    ;
constexpr const char *mapOnCuda =
#include "map_cuda.prelude.inc"
    ;
constexpr const char *simd =
#include "simd.prelude.inc"
    ;

} // namespace kernelc::prelude
