#include "Nvrtc.h"

#include "kernelc/Toolchain/CudaCompiler.h"

#ifdef KERNELC_HAS_CUDA

#include "llvm/ADT/ScopeExit.h"

#include <nvrtc.h>

namespace kernelc {
namespace {

constexpr int oldestArch = 80;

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

llvm::Expected<DeviceCode> runNvrtc(llvm::StringRef source, llvm::StringRef fileName, unsigned arch) {
  nvrtcProgram program = nullptr;
  nvrtcResult status = nvrtcCreateProgram(&program, source.str().c_str(), fileName.str().c_str(), 0, nullptr, nullptr);
  if (status != NVRTC_SUCCESS)
    return llvm::createStringError("cannot start NVRTC: %s", nvrtcGetErrorString(status));
  llvm::scope_exit destroy([&] { nvrtcDestroyProgram(&program); });

  // Fused multiply-adds are explicit in the source, so that every variant of a kernel rounds alike.
  std::string archFlag = "--gpu-architecture=sm_" + std::to_string(arch);
  const char *flags[] = {archFlag.c_str(), "--std=c++17",     "--fmad=false",
                         "--ftz=false",    "--prec-div=true", "--prec-sqrt=true"};
  status = nvrtcCompileProgram(program, std::size(flags), flags);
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

llvm::Expected<DeviceCode> runNvrtc(llvm::StringRef, llvm::StringRef, unsigned) {
  return llvm::createStringError("this kernelc was built without the CUDA Toolkit");
}

} // namespace kernelc

#endif
