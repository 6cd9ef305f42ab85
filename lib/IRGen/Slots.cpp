#include "Slots.h"

namespace kernelc::irgen {

/// Names only help a reader of the generated code, and long ones would be repeated for each scalar.
static constexpr size_t maxNameLength = 64;

static std::string partName(llvm::StringRef whole, const llvm::Twine &part) {
  return whole.empty() ? "" : (whole + "_" + part).str().substr(0, maxNameLength);
}

Slot Slots::add(mlir::Type type, const llvm::Twine &name) {
  entries.push_back({type, builder.getStringAttr(name), Value()});
  return entries.size() - 1;
}

Slot Slots::add(sema::Type type, llvm::StringRef name) {
  Slot first = entries.size();
  name = name.take_front(maxNameLength);
  if (type->isArray() || type->isTile() || type->isScalar())
    return add(builder.flatTypes(type).front(), name);
  for (auto [index, member] : llvm::enumerate(type->members))
    add(member.type, partName(name, type->isStruct() ? llvm::Twine(member.name) : llvm::Twine(index)));
  for (unsigned index = 0; type->isNumeric() && index < type->scalarCount(); ++index) {
    int64_t columns = type->shape.back();
    std::string component = type->isMatrix() ? llvm::formatv("{0}_{1}", index / columns, index % columns).str()
                            : columns <= 4   ? std::string(1, "xyzw"[index])
                                             : std::to_string(index);
    add(builder.scalarType(type->scalar), partName(name, component));
  }
  return first;
}

Value Slots::read(Slot slot) { return entries[slot].value ? entries[slot].value : builder.zero(entries[slot].type); }

Values Slots::read(Slot first, unsigned count) {
  return Values(llvm::map_range(llvm::seq(first, first + count), [&](Slot slot) { return read(slot); }));
}

void Slots::write(Slot slot, Value value) { history.emplace_back(slot, std::exchange(entries[slot].value, value)); }

void Slots::bind(Slot first, mlir::ValueRange values) {
  for (auto [index, value] : llvm::enumerate(values)) {
    write(first + index, value);
    mlir::Operation *op = value.getDefiningOp();
    if (op && op->getNumResults() == 1 && !llvm::isa<mlir::NameLoc>(op->getLoc()))
      op->setLoc(named(first + index, op->getLoc()));
  }
}

mlir::Location Slots::named(Slot slot, mlir::Location loc) const {
  return entries[slot].name.empty() ? loc : mlir::Location(mlir::NameLoc::get(entries[slot].name, loc));
}

Slots::Changes Slots::record(llvm::function_ref<void()> emit) {
  size_t slotCount = entries.size();
  size_t writeCount = history.size();
  emit();
  Changes changes;
  for (auto [slot, old] : llvm::drop_begin(history, writeCount))
    if (slot < slotCount)
      changes.try_emplace(slot, entries[slot].value);
  for (; history.size() > writeCount; history.pop_back())
    entries[history.back().first].value = history.back().second;
  return changes;
}

} // namespace kernelc::irgen
