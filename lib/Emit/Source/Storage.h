/// Naming a module's globals and tables.
#pragma once

#include "FunctionPrinter.h"
#include "Spelling.h"

#include "mlir/IR/BuiltinOps.h"

namespace kernelc {

/// Names each storage in the file's scope, and returns their definitions, each after `specifiers`.
inline std::string printStorage(mlir::ModuleOp module, FileScope &file, llvm::StringRef specifiers) {
  std::string text;
  for (auto storage : module.getOps<array::StorageOp>()) {
    std::string name = file.names.claim((storage.getSymName() + (storage.getBytes() ? "_table" : "_global")).str());
    file.storageNames[storage.getSymName()] = name;
    text += fmt::format("{} {};\n", specifiers.str(), spellStorage(storage, name));
  }
  return text;
}

} // namespace kernelc
