#include "MapCalls.h"

#include "Words.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include <fmt/format.h>

using namespace mlir;

namespace kernelc {

void convertMapOp(IndexBuilder &builder, hashmap::MapOpInterface op, Value address, bool prefetches) {
  using namespace hashmap;
  auto call = [&](StringRef method, TypeRange results, ValueRange arguments) {
    std::string entry =
        fmt::format("kc::{}<{}, {}, kc::{}>::{}", stringifyEnum(op.getFamily()).str(), spellWord(op.getKeyType()),
                    spellWord(op.getValueType()), stringifyEnum(op.getUse()).str(), method.str());
    auto made = machine::CallOp::create(builder, op.getLoc(), results, entry, arguments);
    made->setAttr(machine::mapCallMark, builder.getUnitAttr());
    return made;
  };
  SmallVector<Value> arguments(op->getOperands());
  arguments.front() = address;
  if (prefetches && isa<FindOp, InsertOp, AssignOp, AddOp, EraseOp, ChainOp>(op))
    call("prefetch", {}, ArrayRef(arguments).take_front(3));
  op->replaceAllUsesWith(call(op->getName().stripDialect(), op->getResultTypes(), arguments));
}

} // namespace kernelc
