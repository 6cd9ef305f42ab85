#include "kernelc/Analysis/Locations.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

namespace kernelc {

SourcePosition sourcePosition(Location location) {
  SourcePosition position;
  // A call site's callee is visited before its caller.
  location->walk([&](Location part) {
    auto place = dyn_cast<FileLineColLoc>(part);
    if (!place || place.getFilename() == "<builtins>")
      return WalkResult::advance();
    position = {place.getFilename().str(), place.getLine(), place.getColumn()};
    return WalkResult::interrupt();
  });
  return position;
}

StringRef userName(Location location) {
  if (auto call = dyn_cast<CallSiteLoc>(location))
    return userName(call.getCallee());
  auto named = dyn_cast<NameLoc>(location);
  return named ? named.getName().getValue() : "";
}

} // namespace kernelc
