/// Clang, in process: from C++ text to an object file in memory.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace kernelc {

/// A position-independent object for baseline x86-64; functions ask for newer instructions by attribute. It needs no
/// C++ library. It exports only the symbols that start with `moduleName` and an underscore.
llvm::Expected<std::string> compileHostCode(llvm::StringRef source, llvm::StringRef moduleName, bool debugInfo);

} // namespace kernelc
