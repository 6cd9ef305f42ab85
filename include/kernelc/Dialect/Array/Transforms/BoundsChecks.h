/// Checks for accesses that a pass has made, or has parted from the front end's checks.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc::array {

/// Checks each index against the extent of the array itself, just before the access.
void insertBoundsChecks(AccessOpInterface access);

} // namespace kernelc::array
