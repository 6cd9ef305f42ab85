#include "CommandLine.h"

#include "kernelc/Emit/Host/CNames.h"
#include "kernelc/Toolchain/CudaCompiler.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <set>

namespace kernelc {
namespace {

/// The options as they were typed, where the driver wants them in another form.
struct Arguments {
  DriverOptions options;
  std::vector<std::string> targets;
  std::vector<std::string> cpuArchs;
  std::vector<std::string> cudaArchs;
  std::string stage;
  bool syntaxOnly = false;
};

/// Each use of the option takes one word, so that the source file may follow it.
CLI::Option *addList(CLI::App &app, const char *name, std::vector<std::string> &values, const char *help) {
  return app.add_option(name, values, help)->allow_extra_args(false);
}

/// As with a C compiler, a later use overrides an earlier one.
CLI::Option *addValue(CLI::App &app, const char *name, std::string &value, const char *help) {
  return app.add_option(name, value, help)->take_last()->check([](const std::string &text) {
    return text.empty() ? "the value is empty" : "";
  });
}

void addSourceOptions(CLI::App &app, Arguments &arguments) {
  DriverOptions &options = arguments.options;
  app.add_option("source", options.input, "The file to compile")->type_name("FILE.kc");
  addList(app, "-I", options.includeDirs, "Also look for imports here")->option_text("DIR");
  addList(app, "-D", options.defines, "Override a const or a type")->option_text("NAME=VALUE");
  app.add_flag("--unchecked", options.unchecked, "Drop the index and division checks");
  app.add_flag("-g", options.debugInfo, "Let debuggers and profilers show the lines of the source");
  app.add_flag("--remarks", options.remarks, "Say which checks remain, and what became an atomic or a gather");
}

void addTargetOptions(CLI::App &app, Arguments &arguments) {
  auto addCommaList = [&](const char *name, std::vector<std::string> &values, const char *help) {
    addList(app, name, values, help)->delimiter(',')->option_text("LIST");
  };
  addCommaList("--target", arguments.targets, "cpu, cuda (default: both)");
  addCommaList("--cuda-arch", arguments.cudaArchs, "GPU architectures (default: sm_80,sm_90)");
  addCommaList("--cpu-arch", arguments.cpuArchs, "x86-64-v2, x86-64-v3, x86-64-v4 (default: all three), or native");
}

void addOutputOptions(CLI::App &app, Arguments &arguments) {
  DriverOptions &options = arguments.options;
  addValue(app, "-o", options.outputDir, "The output folder (default: the current one)")->option_text("DIR");
  addValue(app, "--name", options.name, "File and symbol prefix (default: the source's stem)")->option_text("NAME");
  auto *shared = app.add_flag("--shared", options.shared, "Also link libNAME.so, and put the runtime beside it");
  auto *depfile = addValue(app, "--depfile", options.depfile, "List the files read, for Make or Ninja");
  auto *emit = addValue(app, "--emit", arguments.stage, "Print a stage instead: ir, mlir, cuda, cpp or ptx");
  auto *syntaxOnly = app.add_flag("--syntax-only", arguments.syntaxOnly, "Check the source and write nothing");
  shared->option_text(" ");
  depfile->option_text("FILE");
  emit->option_text("STAGE")->excludes(shared, depfile);
  syntaxOnly->option_text(" ")->excludes(shared, depfile, emit);
}

template <typename Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <typename Value>
Value lookUp(const char *option, const std::string &name, const Choices<Value> &choices) {
  for (const auto &[known, value] : choices)
    if (known == name)
      return value;
  throw CLI::ValidationError(option,
                             "'" + name + "' is not one of " + llvm::join(llvm::make_first_range(choices), ", "));
}

/// Ascending and without repeats.
template <typename Value>
std::vector<Value> lookUpAll(const char *option, const std::vector<std::string> &names, const Choices<Value> &choices) {
  std::set<Value> values;
  for (const std::string &name : names)
    values.insert(lookUp(option, name, choices));
  return {values.begin(), values.end()};
}

Goal chooseGoal(const Arguments &arguments) {
  if (arguments.stage.empty())
    return arguments.syntaxOnly ? Goal::SyntaxOnly : Goal::Files;
  return lookUp<Goal>(
      "--emit", arguments.stage,
      {{"ir", Goal::Ir}, {"mlir", Goal::Mlir}, {"cuda", Goal::Cuda}, {"cpp", Goal::Cpp}, {"ptx", Goal::Ptx}});
}

CpuArch nativeCpuArch() {
  if (__builtin_cpu_supports("x86-64-v4"))
    return CpuArch::V4;
  return __builtin_cpu_supports("x86-64-v3") ? CpuArch::V3 : CpuArch::V2;
}

std::vector<CpuArch> chooseCpuArchs(const std::vector<std::string> &names) {
  if (names.empty())
    return {allCpuArchs.begin(), allCpuArchs.end()};
  Choices<CpuArch> choices;
  for (CpuArch arch : allCpuArchs)
    choices.emplace_back(cpuArchName(arch), arch);
  choices.emplace_back("native", nativeCpuArch());
  return lookUpAll("--cpu-arch", names, choices);
}

std::vector<unsigned> chooseCudaArchs(const std::vector<std::string> &names) {
  // Every toolkit knows the default ones, so only others are worth asking about.
  std::vector<unsigned> known = {80, 90};
  if (names.empty())
    return known;
  auto isKnown = [&](const std::string &name) {
    return llvm::is_contained(llvm::map_range(known, cudaArchName), name);
  };
  if (!llvm::all_of(names, isKnown)) {
    std::vector<unsigned> supported = supportedCudaArchs();
    // Without the toolkit, nothing knows the GPUs' names.
    if (supported.empty())
      return known;
    known = supported;
  }
  Choices<unsigned> choices;
  for (unsigned arch : known)
    choices.emplace_back(cudaArchName(arch), arch);
  return lookUpAll("--cuda-arch", names, choices);
}

Targets chooseTargets(const Arguments &arguments, Goal goal) {
  enum class Device : uint8_t { Cpu, Cuda };
  auto devices = lookUpAll<Device>("--target", arguments.targets, {{"cpu", Device::Cpu}, {"cuda", Device::Cuda}});
  // Only the default falls back to the CPU, and so has to know now whether NVRTC loads.
  bool hasToolkit = devices.empty() ? !supportedCudaArchs().empty() : isCudaToolkitInstalled();
  // The CUDA text needs no toolkit until it is compiled.
  bool canEmitCuda = hasToolkit || (goal != Goal::Files && goal != Goal::Ptx);
  bool printsCuda = goal == Goal::Cuda || goal == Goal::Ptx;
  bool cpu = devices.empty() || llvm::is_contained(devices, Device::Cpu);
  bool cuda = devices.empty() ? hasToolkit || printsCuda : llvm::is_contained(devices, Device::Cuda);
  if (printsCuda && !cuda)
    throw CLI::ValidationError("--emit " + arguments.stage + " needs the cuda target");
  if (cuda && !canEmitCuda)
    throw CLI::ValidationError(describeMissingToolkit() + ", so there is no cuda target");

  // Both lists are checked even if their device is no target.
  Targets targets = {chooseCpuArchs(arguments.cpuArchs),
                     chooseCudaArchs(hasToolkit ? arguments.cudaArchs : std::vector<std::string>())};
  if (!cpu)
    targets.cpuArchs.clear();
  if (!cuda)
    targets.cudaArchs.clear();
  return targets;
}

DriverOptions interpret(const Arguments &arguments) {
  DriverOptions options = arguments.options;
  if (options.input.empty())
    throw CLI::ValidationError("no source file was given");
  for (llvm::StringRef define : options.defines)
    if (auto [name, value] = define.split('='); !isCIdentifier(name) || value.empty())
      throw CLI::ValidationError("-D", "'" + define.str() + "' is not of the form NAME=VALUE");
  if (options.name.empty())
    options.name = toCIdentifier(llvm::sys::path::stem(options.input));
  if (!isCIdentifier(options.name))
    throw CLI::ValidationError("--name", "'" + options.name + "' is not a C identifier");
  options.goal = chooseGoal(arguments);
  options.targets = chooseTargets(arguments, options.goal);
  return options;
}

std::vector<Assignment> splitAssignments(const std::vector<std::string> &words, const char *form) {
  std::vector<Assignment> assignments;
  for (llvm::StringRef word : words) {
    auto [name, value] = word.split('=');
    if (!isCIdentifier(name) || value.empty())
      throw CLI::ValidationError("'" + word.str() + "' is not of the form " + form);
    if (llvm::is_contained(llvm::map_range(assignments, std::mem_fn(&Assignment::name)), name))
      throw CLI::ValidationError("'" + name.str() + "' is given twice");
    assignments.push_back({name.str(), value.str()});
  }
  return assignments;
}

void checkDevice(const std::string &device, const Targets &targets) {
  if (!llvm::Regex("^(auto|cpu|cuda(:[0-9]+)?)$").match(device))
    throw CLI::ValidationError("--device", "'" + device + "' is not one of cpu, cuda, cuda:N, auto");
  if (device == "cpu" ? targets.cpuArchs.empty() : device != "auto" && !targets.hasCuda())
    throw CLI::ValidationError("--device", supportedCudaArchs().empty()
                                               ? describeMissingToolkit() + ", so it cannot run on " + device
                                               : device + " is not among the targets");
}

RunOptions parseRun(CLI::App &app, int argc, char **argv) {
  app.description("Compiles a file and runs one of its kernels. Prints the mut arrays, and makes those not given.");
  app.footer("A VALUE is a literal, such as 2.5, [[1,2],[3,4]] or '{mass: 1, pos: [0,0,1]}', or a .npy file.\n"
             "For an array it may be zeros, ones or random, with a shape if nothing else gives one: random:480x640.");
  Arguments arguments;
  RunOptions options;
  std::vector<std::string> assignments, saves;
  addSourceOptions(app, arguments);
  app.add_option("kernel", options.kernel, "The kernel to run")->type_name("KERNEL");
  app.add_option("arguments", assignments, "Its parameters, and extents that no array gives")->type_name("NAME=VALUE");
  addTargetOptions(app, arguments);
  addValue(app, "--device", options.device, "cpu, cuda:N or auto (default: a GPU if there is one)")
      ->option_text("NAME");
  addList(app, "--save", saves, "Write a mut array to a file instead of printing it")->option_text("NAME=FILE.npy");
  app.add_flag("--bench", options.bench, "Time the launch");
  app.add_flag("--check-grad", options.checkGrad, "Compare @grad and @jvp with finite differences");

  app.parse(argc, argv);
  options.driver = interpret(arguments);
  if (!isCIdentifier(options.kernel))
    throw CLI::ValidationError("the name of a kernel must follow the source file");
  options.arguments = splitAssignments(assignments, "NAME=VALUE");
  options.saves = splitAssignments(saves, "NAME=FILE.npy");
  checkDevice(options.device, options.driver.targets);
  return options;
}

DriverOptions parseCompile(CLI::App &app, int argc, char **argv, DiagnosticEngine &diagnostics) {
  app.description("Compiles kernels to a C header and an object file, for GPUs and CPUs.");
  app.footer("To try one kernel without writing a program, see kernelc run --help.");
  app.set_version_flag("--version", "kernelc " KERNELC_VERSION);
  Arguments arguments;
  addSourceOptions(app, arguments);
  addTargetOptions(app, arguments);
  addOutputOptions(app, arguments);

  app.parse(argc, argv);
  DriverOptions options = interpret(arguments);
  if (options.goal == Goal::Files && arguments.targets.empty() && !options.targets.hasCuda())
    diagnostics.report(Severity::Note, SourceLoc(), describeMissingToolkit() + ", so the module is for the CPU alone");
  return options;
}

} // namespace

Command parseCommandLine(int argc, char **argv, DiagnosticEngine &diagnostics) {
  bool isRun = argc > 1 && llvm::StringRef(argv[1]) == "run";
  CLI::App app("", isRun ? "kernelc run" : "kernelc");
  try {
    if (isRun)
      return parseRun(app, argc - 1, argv + 1);
    return parseCompile(app, argc, argv, diagnostics);
  } catch (const CLI::Success &request) {
    app.exit(request);
    return ExitStatus::Success;
  } catch (const CLI::ParseError &mistake) {
    diagnostics.report(Severity::Error, SourceLoc(),
                       llvm::Twine(mistake.what()) + " (see " + app.get_name() + " --help)");
    return ExitStatus::WrongUsage;
  }
}

} // namespace kernelc
