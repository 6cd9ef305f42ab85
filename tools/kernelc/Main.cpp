#include "CommandLine.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace kernelc;

namespace {

/// The runtime lies in lib/, beside the bin/ that holds this program.
std::string findRuntime(const char *argv0) {
  std::string program = llvm::sys::fs::getMainExecutable(argv0, reinterpret_cast<void *>(&findRuntime));
  return (llvm::sys::path::parent_path(llvm::sys::path::parent_path(program)) + "/lib/libkernelc_rt.so").str();
}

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
  options.runtimePath = findRuntime(argv[0]);
  bool succeeded = run ? runKernel(*run, diagnostics, llvm::outs()) : runDriver(options, diagnostics, llvm::outs());
  return flushStandardOutput(diagnostics) && succeeded ? ExitStatus::Success : ExitStatus::Failure;
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM initialization(argc, argv);
  llvm::setBugReportMsg("kernelc crashed. This is a bug in kernelc; please report it with the source file.\n");
  return static_cast<int>(execute(argc, argv));
}
