#include "Nvrtc.h"

#ifdef KERNELC_HAS_CUDA

#include "Workspace.h"
#include "kernelc/Support/LineDirective.h"
#include "kernelc/Toolchain/Installation.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <nvrtc.h>

#include <dlfcn.h>

#include <filesystem>

namespace kernelc {
namespace {

constexpr int oldestArch = 80;

/// Where the build found a part of the toolkit, unless the user names another toolkit.
std::filesystem::path toolkitPart(const char *pathInToolkit, const char *pathAtBuild) {
  std::string toolkit = llvm::sys::Process::GetEnv("KERNELC_CUDA_PATH").value_or("");
  std::error_code ignored;
  return toolkit.empty() ? pathAtBuild : std::filesystem::absolute(toolkit, ignored) / pathInToolkit;
}

/// NVRTC is opened, not linked, so that one installed kernelc starts with or without the toolkit.
std::string libraryPath() { return toolkitPart("lib64/libnvrtc.so", KERNELC_NVRTC_LIBRARY); }

struct Library {
  void *handle = nullptr;
  std::string error;
};

const Library &library() {
  static const Library opened = [] {
    void *handle = dlopen(libraryPath().c_str(), RTLD_LAZY);
    return Library{handle, handle ? "" : dlerror()};
  }();
  return opened;
}

#define NVRTC(function) reinterpret_cast<decltype(&function)>(dlsym(library().handle, #function))

std::vector<std::string> flagsFor(const CudaSource &source, const std::string &target) {
  // Fused multiply-adds are explicit in the source, so that every variant of a kernel rounds alike.
  std::vector<std::string> flags = {"--gpu-architecture=" + target,
                                    "--std=c++17",
                                    "--disable-warnings",
                                    "--fmad=false",
                                    "--ftz=false",
                                    "--prec-div=true",
                                    "--prec-sqrt=true",
                                    "--device-as-default-execution-space"};
  if (source.lineInfo)
    flags.emplace_back("--generate-line-info");
  if (source.hasNativeCode)
    for (const std::string &folder : cudaIncludeDirs())
      flags.insert(flags.end(), {"-I", folder});
  // Of the built-in declarations that this saves parsing, the prelude needs only those of textures.
  else if (!source.text.contains("tex1D<"))
    flags.emplace_back("--minimal");
  return flags;
}

} // namespace

bool isCudaToolkitInstalled() { return llvm::sys::fs::exists(libraryPath()); }

std::string describeMissingToolkit() {
  return "cannot open the CUDA Toolkit (" + library().error + "; KERNELC_CUDA_PATH can name its folder)";
}

std::vector<unsigned> supportedCudaArchs() {
  if (!library().handle)
    return {};
  int count = 0;
  NVRTC(nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> archs(count);
  NVRTC(nvrtcGetSupportedArchs)(archs.data());
  std::erase_if(archs, [](int arch) { return arch < oldestArch; });
  return {archs.begin(), archs.end()};
}

std::vector<std::string> cudaIncludeDirs() {
  std::filesystem::path folder = toolkitPart("include", KERNELC_CUDA_INCLUDE);
  return {folder, folder / "cccl"};
}

std::string cudaToolPath(const char *name) {
  return toolkitPart("bin/fatbinary", KERNELC_FATBINARY).replace_filename(name);
}

llvm::Expected<std::string> runNvrtc(const CudaSource &source, const std::string &target) {
  // NVRTC puts the current folder before each relative path.
  if (llvm::SmallString<128> folder;
      source.lineInfo && !llvm::sys::fs::current_path(folder) && !llvm::all_of(folder, fitsInLineTable))
    return llvm::createStringError(
        "-g for CUDA needs a current folder whose path holds no quote, backslash or control character");

  Workspace workspace;
  if (llvm::Error error = workspace.create())
    return error;
  std::vector<std::string> arguments = {libraryPath(), source.fileName};
  llvm::append_range(arguments, flagsFor(source, target));
  // Only line tables may depend on the folder. Even the length of its name moves things on NVRTC's heap.
  llvm::Expected<std::string> ptx =
      workspace.filter(installedPath("libexec/kernelc-nvrtc"), arguments, source.text, source.lineInfo ? "." : "/");
  if (!ptx && !library().handle) {
    llvm::consumeError(ptx.takeError());
    return llvm::createStringError(describeMissingToolkit());
  }
  if (!ptx)
    return llvm::createStringError("NVRTC did not compile the generated CUDA for " + target +
                                   " (see --emit cuda): " + llvm::toString(ptx.takeError()));
  return ptx;
}

} // namespace kernelc

#else

namespace kernelc {

bool isCudaToolkitInstalled() { return false; }

std::string describeMissingToolkit() { return "this kernelc was built without the CUDA Toolkit"; }

std::vector<unsigned> supportedCudaArchs() { return {}; }

std::vector<std::string> cudaIncludeDirs() { return {}; }

std::string cudaToolPath(const char *) { return {}; }

llvm::Expected<std::string> runNvrtc(const CudaSource &, const std::string &) {
  return llvm::createStringError(describeMissingToolkit());
}

} // namespace kernelc

#endif
