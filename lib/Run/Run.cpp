#include "kernelc/Run/Run.h"

#include "Arguments.h"
#include "ArrayText.h"
#include "Benchmark.h"
#include "DerivativeCheck.h"
#include "Errors.h"
#include "Npy.h"
#include "kernelc/Driver/OutputFiles.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <dlfcn.h>

namespace kernelc::run {
namespace {

class Runner {
public:
  Runner(const RunOptions &options, DiagnosticEngine &diagnostics, llvm::raw_ostream &out)
      : options(options), diagnostics(diagnostics), out(out) {}
  ~Runner() { kc_stream_destroy(program.stream); }

  llvm::Error run() {
    RETURN_IF_ERROR(openStream());
    RETURN_IF_ERROR(compileAndLoad());
    if (diagnostics.hasErrors())
      return llvm::Error::success();
    RETURN_IF_ERROR(findKernel());
    RETURN_IF_ERROR(checkRequests());
    RETURN_IF_ERROR(makeArguments(program, *kernel, options.arguments).moveInto(arguments));

    llvm::setBugReportMsg("The kernel crashed. Look at its pointer views, its native code and what is unchecked.\n");
    std::vector<OutputFile> files;
    RETURN_IF_ERROR(launch(files));
    if (options.checkGrad)
      RETURN_IF_ERROR(checkDerivatives(program, *kernel, arguments, out));
    if (options.bench)
      RETURN_IF_ERROR(benchmark(program, *kernel, arguments, out));
    return writeOutputFiles(files, options.driver.input);
  }

private:
  llvm::Error openStream() {
    const Targets &targets = options.driver.targets;
    std::string device = options.device;
    if (device == "auto" && (!targets.hasCuda() || targets.cpuArchs.empty()))
      device = targets.hasCuda() ? "cuda" : "cpu";
    return check(kc_stream_create(&program.stream, device.c_str()));
  }

  /// Errors in the source go straight to `diagnostics`.
  llvm::Error compileAndLoad() {
    llvm::SmallString<64> folder;
    if (std::error_code error = llvm::sys::fs::createUniqueDirectory("kernelc", folder))
      return refuse("cannot create a temporary folder: {}", error.message());
    llvm::scope_exit removal([&] { llvm::sys::fs::remove_directories(folder); });

    DriverOptions driver = options.driver;
    driver.name = "module";
    driver.outputDir = folder.str();
    driver.shared = true;
    if (kc_stream_device(program.stream) == KC_DEVICE_CPU)
      driver.targets.cudaArchs.clear();
    else
      driver.targets.cpuArchs.clear();
    if (!runDriver(driver, diagnostics, out, &program.interface))
      return llvm::Error::success();

    void *library = dlopen((driver.outputDir + "/libmodule.so").c_str(), RTLD_NOW);
    void *moduleInfo = library ? dlsym(library, "kc_this_module") : nullptr;
    if (!moduleInfo)
      return refuse("cannot load the compiled module: {}", dlerror());
    program.info = reinterpret_cast<const kc_module_info *(*)()>(moduleInfo)();
    return llvm::Error::success();
  }

  llvm::Error findKernel() {
    std::vector<std::string> names;
    for (const KernelInterface &candidate : program.interface.kernels) {
      if (candidate.role != KernelInterface::Role::Primal)
        continue;
      names.push_back(candidate.name);
      if (candidate.name == options.kernel)
        kernel = &candidate;
    }
    if (kernel)
      return llvm::Error::success();
    return refuse("{} has no kernel '{}'; it has: {}", options.driver.input, options.kernel,
                  names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
  }

  llvm::Error checkRequests() const {
    for (const Assignment &save : options.saves) {
      auto parameter = std::ranges::find(kernel->parameters, save.name, &ParameterInterface::name);
      if (parameter == kernel->parameters.end() || !parameter->isMutable)
        return refuse("--save: '{}' is not a mut parameter of {}", save.name, kernel->name);
    }
    const std::vector<KernelInterface> &kernels = program.interface.kernels;
    if (options.checkGrad && std::ranges::find(kernels, kernel->name, &KernelInterface::primal) == kernels.end())
      return refuse("--check-grad: {} has neither @grad nor @jvp", kernel->name);
    return llvm::Error::success();
  }

  /// Prints the results, or adds those that are to be saved to `files`.
  llvm::Error launch(std::vector<OutputFile> &files) {
    Call call(program);
    RETURN_IF_ERROR(call.addAll(*kernel, arguments));
    llvm::Error failure = call.launch(program.infoOf(*kernel));
    // What the kernel printed comes first.
    std::fflush(stdout);
    if (failure)
      return failure;

    for (auto [number, parameter] : llvm::enumerate(kernel->parameters)) {
      if (!parameter.isMutable)
        continue;
      HostArray result;
      RETURN_IF_ERROR(arguments[number].clone().moveInto(result));
      RETURN_IF_ERROR(call.download(number, result));
      auto save = std::ranges::find(options.saves, parameter.name, &Assignment::name);
      std::string start = parameter.name + " = ";
      if (save != options.saves.end())
        files.push_back({save->value, formatNpy(result)});
      else
        out << start << formatArray(result, start.size()) << '\n';
    }
    out.flush();
    return llvm::Error::success();
  }

  const RunOptions &options;
  DiagnosticEngine &diagnostics;
  llvm::raw_ostream &out;
  Program program;
  const KernelInterface *kernel = nullptr;
  std::vector<HostArray> arguments;
};

} // namespace
} // namespace kernelc::run

namespace kernelc {

bool runKernel(const RunOptions &options, DiagnosticEngine &diagnostics, llvm::raw_ostream &out) {
  llvm::Error errors = run::Runner(options, diagnostics, out).run();
  out.flush();
  llvm::handleAllErrors(std::move(errors), [&](const llvm::ErrorInfoBase &error) {
    diagnostics.report(Severity::Error, SourceLoc(), error.message());
  });
  return !diagnostics.hasErrors();
}

} // namespace kernelc
