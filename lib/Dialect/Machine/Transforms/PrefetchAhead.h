/// Fetching the buckets of all lanes and then searching them leaves memory idle during the search. Where the keys of
/// later points can be read early, each lane's search fetches the bucket of the point that takes its lane next.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

void prefetchAhead(mlir::scf::ForOp points, int64_t lanes);

} // namespace kernelc::machine
