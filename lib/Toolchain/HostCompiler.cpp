#include "kernelc/Toolchain/HostCompiler.h"

#include "ClangInvocation.h"

#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/IPO/Internalize.h"

/// Clang's archives name this plug-in if they were built with it. It stays off, and so need not be installed.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder &) {}};
}

namespace kernelc {
namespace {

constexpr const char *clangFlags[] = {
    "-march=x86-64",
    "-O2",
    "-c",
    "-w",
    "-ferror-limit=5",

    // The object links into any C program or shared library.
    "-fPIC",
    "-fno-semantic-interposition",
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

/// Two modules in one program may have the same prelude, and with it the same functions.
void hideAllButPrefix(clang::CodeGenOptions &options, const std::string &prefix) {
  auto isExported = [prefix](const llvm::GlobalValue &symbol) { return symbol.getName().starts_with(prefix); };
  options.PassBuilderCallbacks.emplace_back([isExported](llvm::PassBuilder &builder) {
    builder.registerPipelineStartEPCallback([isExported](llvm::ModulePassManager &passes, llvm::OptimizationLevel) {
      passes.addPass(llvm::InternalizePass(isExported));
    });
  });
}

} // namespace

llvm::Expected<std::string> compileHostCode(llvm::StringRef source, llvm::StringRef moduleName, bool debugInfo) {
  initializeTarget();

  std::string log;
  llvm::raw_string_ostream logStream(log);
  clang::DiagnosticOptions diagnosticOptions;
  clang::TextDiagnosticPrinter printer(logStream, diagnosticOptions);
  auto failure = [&] { return llvm::createStringError("Clang refused the generated C++ (see --emit cpp):\n" + log); };

  llvm::SmallString<0> object;
  llvm::SmallVector<const char *> flags(std::begin(clangFlags), std::end(clangFlags));
  // The linkers of older systems do not read all of Clang's DWARF 5.
  if (debugInfo)
    flags.push_back("-gdwarf-4");
  auto compiler = createClang(flags, source, moduleName.str() + ".cpp", printer);
  if (!compiler)
    return failure();
  hideAllButPrefix(compiler->getCodeGenOpts(), moduleName.str() + "_");
  compiler->setOutputStream(std::make_unique<llvm::raw_svector_ostream>(object));

  clang::EmitObjAction action;
  if (!compiler->ExecuteAction(action))
    return failure();
  return std::string(object);
}

} // namespace kernelc
