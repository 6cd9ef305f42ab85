#include "Nvrtc.h"

#include "kernelc/Toolchain/CudaCompiler.h"

#ifdef KERNELC_HAS_CUDA

#include "llvm/ADT/ScopeExit.h"

#include <nvrtc.h>

#include <array>

namespace kernelc {
namespace {

constexpr int oldestArch = 80;

/// NVRTC lacks these. They may be empty, as it has their functions built in and native code brings their macros.
constexpr std::array standardHeaders = {
    "assert.h", "float.h", "limits.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h",
    "cassert",  "cfloat",  "climits",  "cmath",  "cstddef",   "cstdint",  "cstdio",   "cstdlib", "cstring"};

std::string fetchBytes(nvrtcProgram program, nvrtcResult (*getSize)(nvrtcProgram, size_t *),
                       nvrtcResult (*get)(nvrtcProgram, char *)) {
  size_t size = 0;
  getSize(program, &size);
  std::string bytes(size, '\0');
  get(program, bytes.data());
  return bytes;
}

std::string withoutTerminator(llvm::StringRef text) { return text.rtrim('\0').str(); }

} // namespace

std::vector<unsigned> supportedCudaArchs() {
  int count = 0;
  nvrtcGetNumSupportedArchs(&count);
  std::vector<int> archs(count);
  nvrtcGetSupportedArchs(archs.data());
  std::erase_if(archs, [](int arch) { return arch < oldestArch; });
  return {archs.begin(), archs.end()};
}

std::vector<std::string> cudaIncludeDirs() { return {KERNELC_CUDA_INCLUDE, KERNELC_CUDA_INCLUDE "/cccl"}; }

llvm::Expected<DeviceCode> runNvrtc(llvm::StringRef source, llvm::StringRef fileName, unsigned arch) {
  nvrtcProgram program = nullptr;
  std::vector<const char *> headerTexts(standardHeaders.size(), "");
  nvrtcResult status = nvrtcCreateProgram(&program, source.str().c_str(), fileName.str().c_str(),
                                          standardHeaders.size(), headerTexts.data(), standardHeaders.data());
  if (status != NVRTC_SUCCESS)
    return llvm::createStringError("cannot start NVRTC: %s", nvrtcGetErrorString(status));
  llvm::scope_exit destroy([&] { nvrtcDestroyProgram(&program); });

  // Fused multiply-adds are explicit in the source, so that every variant of a kernel rounds alike.
  std::string archFlag = "--gpu-architecture=sm_" + std::to_string(arch);
  std::vector<const char *> flags = {
      archFlag.c_str(), "--std=c++17",     "--disable-warnings", "--fmad=false",
      "--ftz=false",    "--prec-div=true", "--prec-sqrt=true",   "--device-as-default-execution-space"};
  std::vector<std::string> folders = cudaIncludeDirs();
  for (const std::string &folder : folders)
    flags.insert(flags.end(), {"-I", folder.c_str()});
  status = nvrtcCompileProgram(program, static_cast<int>(flags.size()), flags.data());
  if (status != NVRTC_SUCCESS) {
    std::string log = withoutTerminator(fetchBytes(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    return llvm::createStringError("NVRTC refused the generated CUDA for sm_%u (see --emit cuda): %s\n%s", arch,
                                   nvrtcGetErrorString(status), log.c_str());
  }
  return DeviceCode{.ptx = withoutTerminator(fetchBytes(program, nvrtcGetPTXSize, nvrtcGetPTX)),
                    .cubin = fetchBytes(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)};
}

} // namespace kernelc

#else

namespace kernelc {

std::vector<unsigned> supportedCudaArchs() { return {}; }

std::vector<std::string> cudaIncludeDirs() { return {}; }

llvm::Expected<DeviceCode> runNvrtc(llvm::StringRef, llvm::StringRef, unsigned) {
  return llvm::createStringError("this kernelc was built without the CUDA Toolkit");
}

} // namespace kernelc

#endif
