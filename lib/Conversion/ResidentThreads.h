/// How many threads a multiprocessor is to hold, which sets how many registers each may have.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc {

constexpr int64_t maxLightLoads = 8;

struct Loads {
  int64_t all = 0;
  int64_t masked = 0;
  bool areWords = true;
  bool haveMasks = false;
  /// Those that are not shifted along the row.
  int64_t ofWholeRows = 0;
  /// Those of bytes, for each trip of their loops.
  int64_t ofBytes = 0;
};

Loads countLoads(array::GridOp grid);

/// Given for a stencil whose threads do little but wait for their loads. The CUDA compiler would give them registers
/// that they do not need.
std::optional<uint32_t> residentThreadsIfLight(array::GridOp grid, Loads loads, int64_t points, bool sharesLines);

/// Left to itself, the CUDA compiler would save registers in a small filter by making its loads in several rounds, and
/// give a tall column so many that few threads are left to hide them.
std::optional<uint32_t> residentThreadsOfFilter(array::GridOp grid, Loads loads, bool hasTallColumn);

} // namespace kernelc
