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
  array::StorageOp::create(builder, symbolOf(storage), builder.viewType(type), fullShape(type), contents);
}

void ModuleEmitter::emitKernels(const sema::Kernel &kernel) {
  FunctionEmitter(*this, builder, kernel).emitKernel(kernel, nullptr);
  for (const std::optional<sema::Derivative> *derivative : {&kernel.grad, &kernel.jvp})
    if (*derivative)
      FunctionEmitter(*this, builder, kernel).emitKernel(kernel, &**derivative);
}

void ModuleEmitter::emitNative(const sema::Function &function, mlir::StringAttr symbol) {
  using enum Section::Kind;
  auto entriesFor = [&](Target target) {
    mlir::NamedAttrList entries;
    for (Section::Kind kind : {Body, Replay, Adjoint})
      if (function.sectionFor(Body, target) && function.sectionFor(kind, target))
        entries.append(Section::keywordOf(kind), builder.getStringAttr("kc_entry::" + function.entryName(kind)));
    return builder.getDictionaryAttr(entries);
  };
  builder.moveTo(function.loc);
  array::NativeOp::create(builder, symbol.getValue(), function.hasSection(Adjoint), function.hasSection(Replay),
                          function.hasEmptyReplay(), entriesFor(Target::Cpu), entriesFor(Target::Cuda));
}

mlir::OwningOpRef<mlir::ModuleOp> ModuleEmitter::emit(const sema::Module &module, llvm::StringRef fileName) {
  mlir::OwningOpRef<mlir::ModuleOp> result =
      mlir::ModuleOp::create(mlir::FileLineColLoc::get(builder.getContext(), fileName, 1, 1));
  builder.setInsertionPointToEnd(result->getBody());
  for (const sema::Storage &storage : module.storages)
    emitStorage(storage);
  for (const sema::Kernel &kernel : module.kernels)
    emitKernels(kernel);
  // Emitting a function may add others.
  for (size_t index = 0; index < symbols.size(); ++index) {
    auto [instance, symbol] = symbols.getArrayRef()[index];
    auto [function, order] = instance;
    if (function->isNative)
      emitNative(*function, symbol);
    else
      FunctionEmitter(*this, builder, *function, {order}).emitFunction(symbol);
  }
  return result;
}

std::string ModuleEmitter::symbolOf(const sema::Storage &storage) {
  // Only a table can have the name of a derived kernel, as it is not exported.
  bool mayClash =
      !storage.type->isMutable && llvm::is_contained({"grad", "record", "jvp"}, storage.name.rsplit('_').second);
  return storage.name.str() + (mayClash ? ".table" : "");
}

mlir::StringAttr ModuleEmitter::symbolOf(const sema::Function &function, sema::DerivativeOrder order) {
  mlir::StringAttr &symbol = symbols[{&function, function.isNative ? 0 : order.count}];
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
