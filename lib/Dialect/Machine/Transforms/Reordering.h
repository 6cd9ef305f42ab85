/// Whether the accesses of a fast variant can be brought together, to be made as one.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

namespace kernelc::machine {

/// Of one of those accesses and any other, which has the same base.
using MayOverlap = llvm::function_ref<bool(AccessOpInterface, AccessOpInterface)>;

/// The parts are all loads or all stores, in one block. Loads move up to the first of them, and stores down to the
/// last. Returns that one, or null if they cannot get there.
AccessOpInterface meetingPlace(llvm::ArrayRef<mlir::Operation *> parts, MayOverlap mayOverlap);

} // namespace kernelc::machine
