/// Clang, in process: from C++ text to an object file in memory.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace kernelc {

/// A position-independent object for baseline x86-64; functions ask for newer instructions by attribute. It needs no
/// C++ library. `fileName` appears in the object and in Clang's messages, and need not exist.
llvm::Expected<std::string> compileHostCode(llvm::StringRef source, llvm::StringRef fileName);

} // namespace kernelc
