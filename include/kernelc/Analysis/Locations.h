/// Reading the user's names and source positions from locations.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"

#include "mlir/IR/Location.h"

namespace kernelc {

/// The place in the user's source that a location stands for: inside an inlined function, unless that is a built-in.
SourcePosition sourcePosition(mlir::Location location);

/// What the user called a value, or nothing.
llvm::StringRef userName(mlir::Location location);

} // namespace kernelc
