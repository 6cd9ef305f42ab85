#include "Nvrtc.h"

#include "kernelc/Toolchain/CudaCompiler.h"

#ifdef KERNELC_HAS_CUDA

#include "kernelc/Support/LineDirective.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <nvrtc.h>

#include <dlfcn.h>

#include <array>
#include <filesystem>

namespace kernelc {
namespace {

constexpr int oldestArch = 80;

/// NVRTC lacks these. They may be empty, as it has their functions built in and native code brings their macros.
constexpr std::array standardHeaders = {
    "assert.h", "float.h", "limits.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h",
    "cassert",  "cfloat",  "climits",  "cmath",  "cstddef",   "cstdint",  "cstdio",   "cstdlib", "cstring"};

/// Where the build found a part of the toolkit, unless the user names another toolkit.
std::filesystem::path toolkitPart(const char *pathInToolkit, const char *pathAtBuild) {
  std::string toolkit = llvm::sys::Process::GetEnv("KERNELC_CUDA_PATH").value_or("");
  std::error_code ignored;
  return toolkit.empty() ? pathAtBuild : std::filesystem::absolute(toolkit, ignored) / pathInToolkit;
}

/// NVRTC is opened, not linked, so that one installed kernelc starts with or without the toolkit.
struct Library {
  void *handle = nullptr;
  std::string error;
};

const Library &library() {
  static const Library opened = [] {
    std::filesystem::path path = toolkitPart("lib64/libnvrtc.so", KERNELC_NVRTC_LIBRARY);
    // NVRTC asks for this one by name, which need not lead the dynamic linker to the toolkit.
    dlopen((path.parent_path() / "libnvrtc-builtins.so").c_str(), RTLD_LAZY);
    void *handle = dlopen(path.c_str(), RTLD_LAZY);
    return Library{handle, handle ? "" : dlerror()};
  }();
  return opened;
}

#define NVRTC(function) reinterpret_cast<decltype(&function)>(dlsym(library().handle, #function))

std::string fetchBytes(nvrtcProgram program, nvrtcResult (*getSize)(nvrtcProgram, size_t *),
                       nvrtcResult (*get)(nvrtcProgram, char *)) {
  size_t size = 0;
  getSize(program, &size);
  std::string bytes(size, '\0');
  get(program, bytes.data());
  return bytes;
}

/// NVRTC starts the GPU's driver to reach its cache, which a build has no business doing.
bool hasCache() {
  std::pair version(0, 0);
  NVRTC(nvrtcVersion)(&version.first, &version.second);
  return version >= std::pair(12, 9);
}

std::string withoutTerminator(llvm::StringRef text) { return text.rtrim('\0').str(); }

} // namespace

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

llvm::Expected<std::string> runNvrtc(llvm::StringRef source, llvm::StringRef fileName, const std::string &target,
                                     bool lineInfo) {
  if (!library().handle)
    return llvm::createStringError(describeMissingToolkit());
  // NVRTC puts the current folder before each relative path.
  if (llvm::SmallString<128> folder;
      lineInfo && !llvm::sys::fs::current_path(folder) && !llvm::all_of(folder, fitsInLineTable))
    return llvm::createStringError(
        "-g for CUDA needs a current folder whose path holds no quote, backslash or control character");
  nvrtcProgram program = nullptr;
  std::vector<const char *> headerTexts(standardHeaders.size(), "");
  nvrtcResult status = NVRTC(nvrtcCreateProgram)(&program, source.str().c_str(), fileName.str().c_str(),
                                                 standardHeaders.size(), headerTexts.data(), standardHeaders.data());
  if (status != NVRTC_SUCCESS)
    return llvm::createStringError("cannot start NVRTC: %s", NVRTC(nvrtcGetErrorString)(status));
  llvm::scope_exit destroy([&] { NVRTC(nvrtcDestroyProgram)(&program); });

  // Fused multiply-adds are explicit in the source, so that every variant of a kernel rounds alike.
  std::string archFlag = "--gpu-architecture=" + target;
  std::vector<const char *> flags = {
      archFlag.c_str(), "--std=c++17",     "--disable-warnings", "--fmad=false",
      "--ftz=false",    "--prec-div=true", "--prec-sqrt=true",   "--device-as-default-execution-space"};
  if (lineInfo)
    flags.push_back("--generate-line-info");
  if (hasCache())
    flags.push_back("--no-cache");
  std::vector<std::string> folders = cudaIncludeDirs();
  for (const std::string &folder : folders)
    flags.insert(flags.end(), {"-I", folder.c_str()});
  status = NVRTC(nvrtcCompileProgram)(program, static_cast<int>(flags.size()), flags.data());
  if (status != NVRTC_SUCCESS) {
    std::string log = withoutTerminator(fetchBytes(program, NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog)));
    return llvm::createStringError("NVRTC refused the generated CUDA for %s (see --emit cuda): %s\n%s", target.c_str(),
                                   NVRTC(nvrtcGetErrorString)(status), log.c_str());
  }
  return withoutTerminator(fetchBytes(program, NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)));
}

} // namespace kernelc

#else

namespace kernelc {

std::string describeMissingToolkit() { return "this kernelc was built without the CUDA Toolkit"; }

std::vector<unsigned> supportedCudaArchs() { return {}; }

std::vector<std::string> cudaIncludeDirs() { return {}; }

std::string cudaToolPath(const char *) { return {}; }

llvm::Expected<std::string> runNvrtc(llvm::StringRef, llvm::StringRef, const std::string &, bool) {
  return llvm::createStringError(describeMissingToolkit());
}

} // namespace kernelc

#endif
