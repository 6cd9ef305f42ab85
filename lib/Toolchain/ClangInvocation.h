/// Setting up Clang, in process, for a source that is only in memory.
#pragma once

#include "clang/Frontend/CompilerInstance.h"

namespace kernelc {

/// `flags` follow those that make the language and the platform. Returns null if Clang refuses them.
std::unique_ptr<clang::CompilerInstance> createClang(llvm::ArrayRef<const char *> flags, llvm::StringRef source,
                                                     const std::string &fileName, clang::DiagnosticConsumer &consumer);

void addFileInMemory(clang::CompilerInstance &compiler, llvm::StringRef path, llvm::StringRef text);

} // namespace kernelc
