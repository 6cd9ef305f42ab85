/// The devices that a module is compiled for.
#pragma once

#include "kernelc/Interface/GeneratedCode.h"

namespace kernelc {

inline constexpr std::array allCpuArchs = {CpuArch::V2, CpuArch::V3, CpuArch::V4};

/// The CUDA architecture whose machine code may use instructions that no later one has.
constexpr unsigned hopperArch = 90;

/// Both lists ascend, and are empty where that device is no target.
struct Targets {
  std::vector<CpuArch> cpuArchs;
  /// 80 for sm_80.
  std::vector<unsigned> cudaArchs;

  bool hasCuda() const { return !cudaArchs.empty(); }
};

inline std::string cpuArchName(CpuArch arch) { return "x86-64-v" + std::to_string(static_cast<int>(arch) + 2); }
inline std::string cudaArchName(unsigned arch) { return "sm_" + std::to_string(arch); }

} // namespace kernelc
