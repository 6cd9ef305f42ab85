#include "kernelc/Driver/Driver.h"

#include "MlirDiagnostics.h"
#include "ModuleFiles.h"
#include "PassThreads.h"
#include "kernelc/Backend/Backend.h"
#include "kernelc/IRGen/Frontend.h"
#include "kernelc/Interface/Slots.h"
#include "kernelc/Native/NativeCode.h"
#include "kernelc/Toolchain/CudaCompiler.h"
#include "kernelc/Toolchain/Task.h"

#include <kernelc/abi.h>

namespace kernelc {
namespace {

/// The stages, in order. Each leaves its result in a member for the next, or reports an error.
class Pipeline {
public:
  Pipeline(const DriverOptions &options, DiagnosticEngine &diagnostics, llvm::raw_ostream &out)
      : options(options), diagnostics(diagnostics), out(out), mlirDiagnostics(context, diagnostics, options.remarks) {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
    context.printOpOnDiagnostic(false);
  }

  bool run(ModuleInterface *interface) {
    bool succeeded = runStages();
    if (succeeded && interface)
      *interface = source->interface;
    mlirDiagnostics.flush();
    if (!succeeded && !diagnostics.hasErrors())
      diagnostics.report(Severity::Error, SourceLoc(), "internal error: a stage failed without saying why");
    return !diagnostics.hasErrors();
  }

private:
  bool runStages() {
    if (!readSource() || !checkInterface() || !checkNativeCode())
      return false;
    if (options.goal == Goal::SyntaxOnly)
      return true;
    if (options.goal == Goal::Ir)
      return printIr();

    if (!optimizeIr())
      return false;
    if (options.goal == Goal::Mlir)
      return printIr();

    if (!generateSources())
      return false;
    CompiledModule module{source->interface, *names, options.targets, *code};
    switch (options.goal) {
    case Goal::Cuda:
      return print(code->cuda);
    case Goal::Cpp:
      return print(native.cpu.around(emitHostSource(module)));
    case Goal::Ptx:
      return print(compileToPtx(cudaSource(), options.targets.cudaArchs.front()));
    default:
      return check(buildModuleFiles(module, native.cpu, cudaSource(), filesRead(), options));
    }
  }

  bool readSource() {
    source = runFrontend({.path = options.input, .includeDirs = options.includeDirs, .defines = options.defines},
                         context, diagnostics);
    return source.has_value();
  }

  /// What is fine in the language but cannot be called from C.
  bool checkInterface() {
    for (const KernelInterface &kernel : source->interface.kernels)
      if (!fitsInSlots(kernel, source->interface))
        diagnostics.report(Severity::Error, kernel.position.file, kernel.position.line, kernel.position.column,
                           llvm::formatv("the parameters of kernel '{0}' hold more than {1} scalars, addresses, "
                                         "extents and strides; pass large values in an array",
                                         kernel.name, KC_MAX_SLOTS - KC_SLOT_FIRST_PARAMETER));
    names = chooseCNames(options.name, source->interface, source->headers, diagnostics);
    return !diagnostics.hasErrors();
  }

  bool checkNativeCode() {
    native =
        buildNativeCode(*source->checked, source->program.paths, options.targets, options.includeDirs, diagnostics);
    return !diagnostics.hasErrors();
  }

  std::vector<std::string> filesRead() const {
    std::vector<std::string> files = source->program.paths;
    llvm::append_range(files, source->headers.filesRead);
    llvm::append_range(files, native.filesRead);
    return files;
  }

  bool optimizeIr() { return mlir::succeeded(optimize(*source->module, backendOptions())); }

  bool generateSources() {
    passThreads.lendTo(*source->module);
    code = generateCode(*source->module, backendOptions());
    mlirDiagnostics.flush();
    if (code)
      code->cuda = native.cuda.around(code->cuda);
    return code && !diagnostics.hasErrors();
  }

  CudaSource cudaSource() const {
    return {.text = code->cuda,
            .fileName = options.name + ".cu",
            .hasNativeCode = !native.cuda.after.empty(),
            .lineInfo = options.debugInfo};
  }

  BackendOptions backendOptions() const {
    return {.cpuArchs = options.targets.cpuArchs,
            .cuda = options.targets.hasCuda(),
            .unchecked = options.unchecked,
            .debugInfo = options.debugInfo};
  }

  bool printIr() {
    out << *source->module << '\n';
    return true;
  }

  bool print(llvm::Expected<std::string> text) {
    if (text)
      out << *text;
    return check(text.takeError());
  }

  bool check(llvm::Error error) {
    if (!error)
      return true;
    std::string message = llvm::toString(std::move(error));
    diagnostics.report(Severity::Error, SourceLoc(), llvm::StringRef(message).rtrim());
    return false;
  }

  const DriverOptions &options;
  DiagnosticEngine &diagnostics;
  llvm::raw_ostream &out;
  PassThreads passThreads;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  MlirDiagnostics mlirDiagnostics;

  std::optional<FrontendResult> source;
  std::optional<CNames> names;
  NativeCode native;
  std::optional<GeneratedCode> code;
};

} // namespace

bool runDriver(const DriverOptions &options, DiagnosticEngine &diagnostics, llvm::raw_ostream &out,
               ModuleInterface *interface) {
  // The stages recurse along expressions, and a flat chain of operators may be as long as the file.
  constexpr unsigned stackBytes = 1U << 30;
  return Task<bool>([&] { return Pipeline(options, diagnostics, out).run(interface); }, stackBytes).get();
}

} // namespace kernelc
