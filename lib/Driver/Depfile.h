/// Dependency files, as Make and Ninja read them.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace kernelc {

std::string makeDepfile(llvm::StringRef target, llvm::ArrayRef<std::string> inputs);

} // namespace kernelc
