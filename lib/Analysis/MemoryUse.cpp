#include "kernelc/Analysis/MemoryUse.h"

#include "kernelc/Dialect/Array/IR/Views.h"

using namespace mlir;

namespace kernelc {

MemoryUse::MemoryUse(array::KernelOp kernel) {
  addressed.isAddressed = true;
  kernel.walk([&](array::AddressOfOp op) { addressTaken.insert(identify(op.getView())); });
  kernel.walk([&](array::AccessOpInterface access) {
    Memory &memory = isAddressed(access.getView()) ? addressed : named[identify(access.getView())];
    memory.accesses.push_back(access);
    memory.isWritten |= !isa<array::LoadOp>(access);
  });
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
