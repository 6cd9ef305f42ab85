#include "ModuleFiles.h"

#include "Depfile.h"
#include "kernelc/Driver/OutputFiles.h"
#include "kernelc/Toolchain/HostCompiler.h"
#include "kernelc/Toolchain/Linker.h"
#include "kernelc/Toolchain/Task.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <atomic>

namespace kernelc {
namespace {

struct Binaries {
  std::string object;
  std::optional<std::string> fatbin;
};

/// NVRTC and Clang run at the same time, and the fatbin goes into the object when both are done.
llvm::Expected<Binaries> compileBinaries(const CompiledModule &module, const NativeSource &cpuNative,
                                         const CudaSource &cuda, bool debugInfo) {
  const std::string &name = module.names.module;
  std::atomic_flag hasIdleCore;
  auto onIdleCore = [&] {
    hasIdleCore.test_and_set();
    hasIdleCore.notify_one();
  };
  std::optional<Task<llvm::Expected<std::string>>> cudaTask;
  if (module.targets.hasCuda())
    cudaTask.emplace([&] { return compileToFatbin(cuda, module.targets.cudaArchs, onIdleCore); });

  std::string hostSource = cpuNative.around(emitHostSource(module));
  // Launchers alone are short work. They fit the gap in which the last part compiles and ptxas reads its input.
  if (cudaTask && module.targets.cpuArchs.empty())
    hasIdleCore.wait(false);
  Binaries binaries;
  llvm::Error error = compileHostCode(hostSource, name, debugInfo).moveInto(binaries.object);
  if (cudaTask)
    error = llvm::joinErrors(std::move(error), cudaTask->get().moveInto(binaries.fatbin));
  if (!error && binaries.fatbin)
    error = replaceSection(binaries.object, fatbinSection, *binaries.fatbin).moveInto(binaries.object);
  if (error)
    return error;
  return binaries;
}

std::string outputPath(const DriverOptions &options, const llvm::Twine &fileName) {
  llvm::SmallString<128> path(options.outputDir);
  llvm::sys::path::append(path, fileName);
  return path.str().str();
}

llvm::Error addSharedLibraries(std::vector<OutputFile> &files, llvm::StringRef object, const CNames &names,
                               const DriverOptions &options) {
  auto runtime = llvm::MemoryBuffer::getFile(options.runtimePath);
  if (!runtime)
    return llvm::createStringError("--shared needs the runtime at '" + options.runtimePath +
                                   "': " + runtime.getError().message());

  std::string fileName = "lib" + names.module + ".so";
  llvm::Expected<std::string> library = linkSharedLibrary(
      object, {.fileName = fileName, .runtimePath = options.runtimePath, .moduleInfoSymbol = names.moduleInfo});
  if (!library)
    return library.takeError();

  files.push_back({outputPath(options, fileName), std::move(*library), /*executable=*/true});
  files.push_back({outputPath(options, llvm::sys::path::filename(options.runtimePath)), (*runtime)->getBuffer().str(),
                   /*executable=*/true});
  return llvm::Error::success();
}

/// One from an earlier run would no longer match the reflection beside it.
llvm::Error removeStaleFatbin(const std::string &path) {
  if (llvm::sys::fs::is_regular_file(path))
    if (std::error_code error = llvm::sys::fs::remove(path))
      return llvm::createStringError("cannot remove the outdated '" + path + "': " + error.message());
  return llvm::Error::success();
}

} // namespace

llvm::Error buildModuleFiles(const CompiledModule &module, const NativeSource &cpuNative, const CudaSource &cuda,
                             llvm::ArrayRef<std::string> inputs, const DriverOptions &options) {
  llvm::Expected<Binaries> binaries = compileBinaries(module, cpuNative, cuda, options.debugInfo);
  if (!binaries)
    return binaries.takeError();

  std::string stem = outputPath(options, module.names.module);
  std::vector<OutputFile> files = {{stem + ".h", emitHeader(module.interface, module.names)},
                                   {stem + ".o", binaries->object},
                                   {stem + ".json", emitReflection(module, /*indent=*/2)}};
  if (binaries->fatbin)
    files.push_back({stem + ".fatbin", *binaries->fatbin});
  if (!options.depfile.empty())
    files.push_back({options.depfile, makeDepfile(stem + ".o", inputs)});
  if (options.shared)
    if (llvm::Error error = addSharedLibraries(files, binaries->object, module.names, options))
      return error;

  if (llvm::Error error = writeOutputFiles(files, inputs))
    return error;
  return binaries->fatbin ? llvm::Error::success() : removeStaleFatbin(stem + ".fatbin");
}

} // namespace kernelc
