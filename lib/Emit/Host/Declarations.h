/// The C types and prototypes that the header declares and the launchers define.
#pragma once

#include "kernelc/Emit/Host/CNames.h"

namespace kernelc {

/// The module's structs with their layout assertions, and the vectors and matrices that its kernels take by value.
std::string declareTypes(const ModuleInterface &module, const CNames &names);

std::string launcherPrototype(const KernelInterface &kernel, const CNames::Kernel &chosen, const CNames &names);
std::string residualBytesPrototype(const KernelInterface &record, const CNames::Kernel &chosen, const CNames &names);
std::string accessorPrototype(const std::string &accessor);
std::string loadPrototype(const CNames &names);
std::string moduleInfoPrototype(const CNames &names);

} // namespace kernelc
