/// The text of a `print`.
#pragma once

#include "kernelc/Sema/Type.h"

namespace kernelc::sema {

/// The texts around each `{}`, with `{{` and `}}` as single braces. Returns nothing if another brace is left.
std::optional<std::vector<std::string>> splitFormat(llvm::StringRef format);

/// From the texts around values to the texts around their scalars: a `vec2` prints as `(1, 2)`.
std::vector<std::string> textsAroundScalars(llvm::ArrayRef<std::string> texts, llvm::ArrayRef<Type> values);

} // namespace kernelc::sema
