#include "Emitter.h"
#include "kernelc/Support/DiagnosticKinds.h"
#include "kernelc/Support/Limits.h"

namespace kernelc::irgen {

/// Writes one value, little-endian and with C's padding, taking its scalars off `scalars`.
static void writeBytes(sema::Type type, llvm::ArrayRef<uint64_t> &scalars, int8_t *bytes) {
  for (const sema::Member &field : type->members)
    writeBytes(field.type, scalars, bytes + field.byteOffset);
  if (type->isStruct())
    return;
  for (uint64_t bits : scalars.take_front(type->scalarCount()))
    for (int64_t byte = 0; byte < sema::byteSize(type->scalar); ++byte)
      *bytes++ = static_cast<int8_t>(bits >> (8 * byte));
  scalars = scalars.drop_front(type->scalarCount());
}

void ModuleEmitter::emitStorage(const sema::Storage &storage) {
  sema::Type type = storage.type;
  mlir::DenseI8ArrayAttr contents;
  if (!type->isMutable) {
    std::vector<int8_t> bytes(type->arrayBytes());
    llvm::ArrayRef<uint64_t> scalars = storage.contents;
    for (size_t offset = 0; offset < bytes.size(); offset += type->element->size)
      writeBytes(type->element, scalars, &bytes[offset]);
    contents = builder.getDenseI8ArrayAttr(bytes);
  }
  builder.moveTo(storage.loc);
  array::StorageOp::create(builder, storage.name, builder.viewType(type), fullShape(type), contents);
}

mlir::OwningOpRef<mlir::ModuleOp> ModuleEmitter::emit(const sema::Module &module, llvm::StringRef fileName) {
  mlir::OwningOpRef<mlir::ModuleOp> result =
      mlir::ModuleOp::create(mlir::FileLineColLoc::get(builder.getContext(), fileName, 1, 1));
  builder.setInsertionPointToEnd(result->getBody());
  for (const sema::Storage &storage : module.storages)
    emitStorage(storage);
  for (const sema::Kernel &kernel : module.kernels)
    FunctionEmitter(*this, builder, kernel).emitKernel(kernel);
  // Emitting a function may add others.
  for (size_t index = 0; index < symbols.size(); ++index) {
    auto [function, symbol] = symbols.getArrayRef()[index];
    FunctionEmitter(*this, builder, *function).emitFunction(symbol);
  }
  return result;
}

mlir::StringAttr ModuleEmitter::symbolOf(const sema::Function &function) {
  mlir::StringAttr &symbol = symbols[&function];
  // The number tells instances apart, and a built-in from a user's item of the same name.
  if (!symbol)
    symbol = builder.getStringAttr(function.name + "." + llvm::Twine(instanceCounts[function.name]++));
  return symbol;
}

bool ModuleEmitter::admitRegion(SourceLoc loc, int64_t depth, size_t values) {
  if (hasFailed())
    return false;
  regionValues += static_cast<int64_t>(values);
  if (depth >= limits::regionDepth)
    diagnostics.emit(loc, diag::RegionsTooDeep, limits::regionDepth);
  else if (regionValues > limits::operations)
    diagnostics.emit(loc, diag::ProgramTooLarge, limits::operations);
  return !hasFailed();
}

} // namespace kernelc::irgen
