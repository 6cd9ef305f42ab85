/// The loops whose trips the threads of a warp can take in a ring, each starting at its own place.
#pragma once

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::machine {

/// Whether all points of a row add to the same elements in each trip, and the order of trips does not matter.
bool suitsRing(mlir::scf::ForOp loop, const Uniformity &alongRow);

/// Whether one thread can make this access for a trip, on behalf of all.
bool dependsOnTripAlone(AccessOpInterface access, mlir::scf::ForOp loop, const Uniformity &alongRow);

/// What the bounds and those accesses follow from. It is uniform along a row, but a warp may span several.
llvm::SmallVector<mlir::Value> findSharedInputs(mlir::scf::ForOp loop, const Uniformity &alongRow);

} // namespace kernelc::machine
