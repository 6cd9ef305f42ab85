/// Identifiers for generated code: the user's own wherever C++ and CUDA allow them.
#pragma once

#include "llvm/ADT/StringMap.h"

#include <string>

namespace kernelc {

class Names {
public:
  /// Names of the enclosing scope are never hidden.
  explicit Names(const Names *enclosing = nullptr) : enclosing(enclosing) {}

  /// An identifier like `wish` that nothing else has.
  std::string claim(llvm::StringRef wish);

private:
  bool isTaken(llvm::StringRef name) const { return taken.contains(name) || (enclosing && enclosing->isTaken(name)); }

  const Names *enclosing;
  /// With the last number that was appended to each.
  llvm::StringMap<unsigned> taken;
};

} // namespace kernelc
