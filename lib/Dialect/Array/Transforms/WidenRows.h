#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

namespace kernelc::array {

/// If the last axis of the grid stops a little short of the rows that it runs along, extends it to their ends and puts
/// the body under a test. A GPU thread then takes the points near an end together, like any others.
void widenRows(GridOp grid);

} // namespace kernelc::array
