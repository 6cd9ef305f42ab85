#include "CommandLine.h"
#include "kernelc/Toolchain/Installation.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace kernelc;

namespace {

bool flushStandardOutput(DiagnosticEngine &diagnostics) {
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  if (error)
    diagnostics.report(Severity::Error, SourceLoc(), "cannot write to standard output: " + error.message());
  return !error;
}

ExitStatus execute(int argc, char **argv) {
  DiagnosticEngine diagnostics(llvm::errs());
  Command parsed = parseCommandLine(argc, argv, diagnostics);
  if (const auto *status = std::get_if<ExitStatus>(&parsed))
    return *status;

  auto *run = std::get_if<RunOptions>(&parsed);
  DriverOptions &options = run ? run->driver : std::get<DriverOptions>(parsed);
  options.runtimePath = installedPath("lib/libkernelc_rt.so");
  bool succeeded = run ? runKernel(*run, diagnostics, llvm::outs()) : runDriver(options, diagnostics, llvm::outs());
  return flushStandardOutput(diagnostics) && succeeded ? ExitStatus::Success : ExitStatus::Failure;
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM initialization(argc, argv);
  llvm::setBugReportMsg("kernelc crashed. This is a bug in kernelc; please report it with the source file.\n");
  return static_cast<int>(execute(argc, argv));
}
