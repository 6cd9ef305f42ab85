/// Users' text in generated C, where it must stay text.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"

#include "llvm/ADT/StringRef.h"

namespace kernelc {

std::string replaceAll(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to);

/// A `/** … */` comment, with its line end; nothing for empty text.
std::string docComment(llvm::StringRef text, llvm::StringRef indent = "");

std::string stringLiteral(llvm::StringRef text);

/// `blur.kc:7:13`. Without the folder, so that the output is the same wherever it is built.
std::string portablePosition(const SourcePosition &position);

} // namespace kernelc
