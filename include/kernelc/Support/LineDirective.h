/// Telling a C++ compiler where generated text came from.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace kernelc {

/// Whether this can be part of a file name in a line table. NVRTC copies names into PTX strings with no escapes.
inline bool fitsInLineTable(char c) { return c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' '; }

/// With its line end. What does not fit in a line table becomes an underscore.
std::string lineDirective(llvm::StringRef file, unsigned line);

} // namespace kernelc
