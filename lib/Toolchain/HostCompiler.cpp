#include "kernelc/Toolchain/HostCompiler.h"

#include "clang/Basic/DiagnosticOptions.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/TargetSelect.h"

namespace kernelc {
namespace {

constexpr const char *clangFlags[] = {
    // The driver finds Clang's own headers from this path; the program is not run.
    KERNELC_CLANG,
    "--no-default-config",
    "--target=x86_64-pc-linux-gnu",
    "-march=x86-64",
    "-std=c++20",
    "-O2",
    "-c",
    "-w",
    "-ferror-limit=5",

    // The object links into any C program or shared library.
    "-fPIC",
    "-fno-semantic-interposition",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fno-stack-protector",
    "-fno-addrsig",

    // Arrays of different types may overlap, and every variant of a kernel must round alike.
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-ffp-contract=off",

    // The code is already in vectors of the right width. Left alone, LLVM would split those of 512 bits.
    "-fno-vectorize",
    "-mprefer-vector-width=512",

    // A long expression in the source may be printed as a deep one.
    "-fbracket-depth=100000",
};

void initializeTarget() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmParser();
  LLVMInitializeX86AsmPrinter();
}

std::unique_ptr<clang::CompilerInvocation> createInvocation(llvm::StringRef source, const std::string &fileName,
                                                            clang::DiagnosticConsumer &consumer) {
  std::vector<const char *> arguments(std::begin(clangFlags), std::end(clangFlags));
  arguments.push_back(fileName.c_str());

  clang::DiagnosticOptions diagnosticOptions;
  clang::CreateInvocationOptions options;
  options.Diags = clang::CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), diagnosticOptions,
                                                             &consumer, /*ShouldOwnClient=*/false);
  auto invocation = clang::createInvocation(arguments, options);
  if (invocation)
    invocation->getPreprocessorOpts().addRemappedFile(fileName, llvm::MemoryBuffer::getMemBufferCopy(source).release());
  return invocation;
}

} // namespace

llvm::Expected<std::string> compileHostCode(llvm::StringRef source, llvm::StringRef fileName) {
  initializeTarget();

  std::string log;
  llvm::raw_string_ostream logStream(log);
  clang::DiagnosticOptions diagnosticOptions;
  clang::TextDiagnosticPrinter printer(logStream, diagnosticOptions);
  auto failure = [&] { return llvm::createStringError("Clang refused the generated C++ (see --emit cpp):\n" + log); };

  auto invocation = createInvocation(source, fileName.str(), printer);
  if (!invocation)
    return failure();

  llvm::SmallString<0> object;
  clang::CompilerInstance compiler(std::move(invocation));
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);
  compiler.setVerboseOutputStream(llvm::nulls());
  compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(object));

  clang::EmitObjAction action;
  if (!compiler.ExecuteAction(action))
    return failure();
  return std::string(object);
}

} // namespace kernelc
