// The part of FunctionPrinter that prints the use of a GPU's texture units.

#include "FunctionPrinter.h"
#include "Spelling.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace kernelc {

bool FunctionPrinter::printTextureOp(Operation *op) {
  if (!isa<machine::FetchOp, machine::SurfaceLoadOp, machine::SurfaceStoreOp>(op))
    return false;
  std::string operands =
      llvm::join(llvm::map_range(op->getOperands(), [&](Value value) { return textOf(value); }), ", ");
  if (auto store = dyn_cast<machine::SurfaceStoreOp>(op)) {
    line("kc::surface_store<{}, {}>({});", store.getRank(), spellType(store.getValues().front().getType()), operands);
    return true;
  }
  std::string type = spellType(op->getResult(0).getType());
  auto load = dyn_cast<machine::SurfaceLoadOp>(op);
  definePack(op->getResults(), "texel",
             load ? fmt::format("kc::surface_load<{}, {}, {}>({})", load.getRank(), op->getNumResults(), type, operands)
                  : fmt::format("kc::fetch<{}>({})", type, operands));
  return true;
}

} // namespace kernelc
