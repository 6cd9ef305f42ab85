/// The text that surrounds a module's kernels: its C header, its launchers and its reflection.
#pragma once

#include "kernelc/Emit/Host/CNames.h"
#include "kernelc/Interface/Targets.h"

namespace kernelc {

struct CompiledModule {
  const ModuleInterface &interface;
  const CNames &names;
  const Targets &targets;
  const GeneratedCode &code;
};

/// The object holds a placeholder here, so that the fatbin can be compiled at the same time and put in afterwards.
/// CUDA's tools look for device code in a section of this name.
inline constexpr llvm::StringLiteral fatbinSection = ".nv_fatbin";

std::string emitHeader(const ModuleInterface &module, const CNames &names);

/// All of the module's C++: the kernels, then the tables that describe them and the exported functions.
std::string emitHostSource(const CompiledModule &module);

/// JSON, as docs/reflection.md describes it. With an `indent` of 0, on one line.
std::string emitReflection(const CompiledModule &module, unsigned indent);

} // namespace kernelc
