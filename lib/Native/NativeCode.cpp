#include "kernelc/Native/NativeCode.h"

#include "TargetSource.h"
#include "kernelc/Support/DiagnosticKinds.h"
#include "kernelc/Toolchain/CudaCompiler.h"
#include "kernelc/Toolchain/Task.h"

#include "llvm/ADT/SetVector.h"

namespace kernelc {
namespace {

using native::TargetSource;

/// In the order of their preludes: an imported file comes before its importer.
std::vector<const sema::Function *> nativeFunctions(const sema::Module &module, llvm::ArrayRef<std::string> files) {
  std::vector<const sema::Function *> functions;
  for (const sema::Function &function : module.functions)
    if (function.isNative)
      functions.push_back(&function);
  auto order = [&](const sema::Function *function) {
    return std::pair(files.end() - llvm::find(files, function->loc.file->name()), function->loc.offset);
  };
  llvm::stable_sort(functions, [&](const auto *a, const auto *b) { return order(a) < order(b); });
  return functions;
}

struct Checked {
  SnippetReport report;
  NativeSource source;
};

/// `cudaArchs` is empty for the CPU.
Checked check(const TargetSource &target, llvm::ArrayRef<unsigned> cudaArchs, llvm::ArrayRef<std::string> includeDirs) {
  if (target.empty())
    return {};
  std::optional<unsigned> newestArch = cudaArchs.empty() ? std::nullopt : std::optional(cudaArchs.back());
  Checked checked{checkSnippets(target.snippets(), {newestArch, includeDirs}), {}};
  checked.source = target.finish(checked.report);
  std::vector<SnippetError> &errors = checked.report.errors;
  if (cudaArchs.empty() || llvm::any_of(errors, [](const SnippetError &error) { return error.isCertain; }))
    return checked;

  // Clang says where an error is, but it knows CUDA only in part, so NVRTC says whether there is one.
  std::vector<SnippetError> refusals =
      checkCudaSyntax(TargetSource::standInForKernels().str() + checked.source.after, cudaArchs);
  if (refusals.empty() || errors.empty())
    errors = std::move(refusals);
  return checked;
}

/// The usual cause of an error that CUDA does not share is a missing `cuda` before the section.
void explainCpuErrors(llvm::MutableArrayRef<SnippetError> cpuErrors, llvm::ArrayRef<SnippetError> cudaErrors) {
  if (!cpuErrors.empty() && cudaErrors.empty())
    cpuErrors.front().notes.push_back(
        {cpuErrors.front().position, "this is for the CPU; 'cuda' before a section limits it to CUDA"});
}

class Reporter {
public:
  Reporter(const sema::Module &module, DiagnosticEngine &diagnostics) : module(module), diagnostics(diagnostics) {}

  void report(const TargetSource &target, const SnippetReport &report) {
    for (const auto &[path, text] : report.headers)
      if (!diagnostics.sources().find(path))
        diagnostics.sources().add(path, text);
    for (const SnippetError &error : report.errors) {
      say(Severity::Error, error);
      for (const SnippetMessage &note : error.notes)
        say(Severity::Note, note);
    }
    for (const auto &[snippet, feature] : report.blockFeatures)
      if (const native::SectionFunction *section = target.sectionAt(snippet))
        requireBlock(*section, feature);
  }

private:
  void say(Severity severity, const SnippetMessage &message) {
    diagnostics.report(severity, message.position.file, message.position.line, message.position.column, message.text);
  }

  /// A call through which the kernel runs this section.
  static std::optional<SourceLoc> findCall(const sema::Kernel &kernel, const native::SectionFunction &section) {
    llvm::SetVector<const sema::Function *> reached;
    reached.insert(&kernel);
    bool isDifferentiated = kernel.grad.has_value();
    std::optional<SourceLoc> found;
    for (size_t next = 0; next < reached.size(); ++next) {
      for (const sema::Function::CallSite &call : reached[next]->calls) {
        isDifferentiated |= call.gradientOrder > 0;
        reached.insert(call.callee);
        if (call.callee->adjoint && isDifferentiated)
          reached.insert(call.callee->adjoint);
        if (call.callee == section.function && !found)
          found = call.loc;
      }
    }
    return isDifferentiated || section.section->kind == Section::Kind::Body ? found : std::nullopt;
  }

  void requireBlock(const native::SectionFunction &section, const SnippetMessage &feature) {
    for (const sema::Kernel &kernel : module.kernels) {
      std::optional<SourceLoc> call = kernel.block ? std::nullopt : findCall(kernel, section);
      if (!call)
        continue;
      say(Severity::Error,
          {feature.position, llvm::formatv("{0} needs '@block' on kernel '{1}'", feature.text, kernel.name)});
      diagnostics.emit(*call, diag::NativeCalledHere, section.function->name);
      diagnostics.emit(kernel.loc, diag::KernelWithoutBlock);
    }
  }

  const sema::Module &module;
  DiagnosticEngine &diagnostics;
};

} // namespace

NativeCode buildNativeCode(const sema::Module &module, llvm::ArrayRef<std::string> files, const Targets &targets,
                           llvm::ArrayRef<std::string> includeDirs, DiagnosticEngine &diagnostics) {
  std::vector<const sema::Function *> functions = nativeFunctions(module, files);
  if (functions.empty())
    return {};
  llvm::ArrayRef<const sema::Function *> all = functions;
  TargetSource cpu(module, targets.cpuArchs.empty() ? all.take_front(0) : all, Target::Cpu);
  TargetSource cuda(module, targets.hasCuda() ? all : all.take_front(0), Target::Cuda);

  Task<Checked> cudaTask([&] { return check(cuda, targets.cudaArchs, includeDirs); });
  Checked forCpu = check(cpu, {}, includeDirs);
  Checked forCuda = cudaTask.get();

  if (!cuda.empty())
    explainCpuErrors(forCpu.report.errors, forCuda.report.errors);
  Reporter reporter(module, diagnostics);
  reporter.report(cpu, forCpu.report);
  reporter.report(cuda, forCuda.report);
  forCpu.report.headers.merge(forCuda.report.headers);
  auto headers = llvm::make_first_range(forCpu.report.headers);
  return {std::move(forCpu.source), std::move(forCuda.source), {headers.begin(), headers.end()}};
}

} // namespace kernelc
