#include "kernelc/Analysis/MemoryUse.h"

#include "kernelc/Dialect/Array/IR/Views.h"

using namespace mlir;

namespace kernelc {

static void expose(MemoryUse::Memory &memory, bool writes) {
  memory.isExposed = true;
  memory.isWritten |= writes;
  memory.isWrittenOpaquely |= writes;
}

MemoryUse::MemoryUse(array::KernelOp kernel) {
  addressed.isAddressed = true;
  kernel.walk([&](array::AddressOfOp op) { addressTaken.insert(identify(op.getView())); });
  kernel.walk([&](array::AccessOpInterface access) {
    Memory &memory = memoryOf(access.getView());
    memory.accesses.push_back(access);
    memory.isWritten |= !isa<array::LoadOp>(access);
  });
  kernel.walk([&](array::WholeViewOpInterface op) { expose(memoryOf(op.getView()), op.writes()); });
  kernel.walk([&](array::NativeCallOp call) { addNativeCall(call); });
}

void MemoryUse::addNativeCall(array::NativeCallOp call) {
  for (auto [argument, writes] : llvm::zip_equal(call.getArguments(), call.getWrites())) {
    if (isa<array::ViewType>(argument.getType()))
      expose(memoryOf(argument), writes);
    else if (argument.getType().isInteger(64) && !addressTaken.empty())
      expose(addressed, /*writes=*/true); // It may be one of those addresses.
  }
  for (Value gradient : call.getGradients())
    expose(memoryOf(gradient), /*writes=*/true);
}

const void *MemoryUse::identify(Value view) {
  Value root = array::rootOf(view);
  auto storage = root.getDefiningOp<array::StorageViewOp>();
  return storage ? storage.getStorageAttr().getAsOpaquePointer() : root.getAsOpaquePointer();
}

bool MemoryUse::isAddressed(Value view) const {
  return array::rootOf(view).getDefiningOp<array::FromAddressOp>() || addressTaken.contains(identify(view));
}

const MemoryUse::Memory &MemoryUse::of(Value view) const {
  if (isAddressed(view))
    return addressed;
  auto found = named.find(identify(view));
  return found != named.end() ? found->second : untouched;
}

} // namespace kernelc
