#include "ClangInvocation.h"

#include "clang/Basic/DiagnosticOptions.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Lex/PreprocessorOptions.h"

namespace kernelc {

std::unique_ptr<clang::CompilerInstance> createClang(llvm::ArrayRef<const char *> flags, llvm::StringRef source,
                                                     const std::string &fileName, clang::DiagnosticConsumer &consumer) {
  // The driver finds Clang's own headers from the first path; the program is not run.
  std::vector<const char *> arguments = {KERNELC_CLANG, "--no-default-config", "--target=x86_64-pc-linux-gnu",
                                         "-std=c++20",  "-fno-exceptions",     "-fno-rtti"};
  llvm::append_range(arguments, flags);
  arguments.push_back(fileName.c_str());

  clang::DiagnosticOptions diagnosticOptions;
  clang::CreateInvocationOptions options;
  options.Diags = clang::CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), diagnosticOptions,
                                                             &consumer, /*ShouldOwnClient=*/false);
  auto invocation = clang::createInvocation(arguments, options);
  if (!invocation)
    return nullptr;

  auto compiler = std::make_unique<clang::CompilerInstance>(std::move(invocation));
  addFileInMemory(*compiler, fileName, source);
  compiler->createVirtualFileSystem();
  compiler->createDiagnostics(&consumer, /*ShouldOwnClient=*/false);
  compiler->setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
  return compiler;
}

void addFileInMemory(clang::CompilerInstance &compiler, llvm::StringRef path, llvm::StringRef text) {
  compiler.getPreprocessorOpts().addRemappedFile(path, llvm::MemoryBuffer::getMemBufferCopy(text).release());
}

} // namespace kernelc
