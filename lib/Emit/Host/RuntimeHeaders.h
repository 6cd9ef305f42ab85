/// The runtime's headers as the compiler was built with them, so that generated code needs no include path.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace kernelc {

/// The text of `kernelc/runtime.h` and `kernelc/abi.h`.
std::string runtimeHeaders();

/// Whether those headers use this `kc_` or `KC_` name.
bool isRuntimeName(llvm::StringRef name);

} // namespace kernelc
