/// The layout and the spelling of the types in a module's interface.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"

#include <string_view>

namespace kernelc {

/// As in the language: `f32`.
std::string_view scalarName(ScalarKind kind);
int64_t scalarSize(ScalarKind kind);

int64_t sizeOf(const ValueType &type, const ModuleInterface &module);
int64_t alignmentOf(const ValueType &type, const ModuleInterface &module);

/// As the user would write it: `vec3`, `mut f32[n, m]`.
std::string spell(const ValueType &type, const ModuleInterface &module);
std::string spellType(const ParameterInterface &parameter, const ModuleInterface &module);
std::string_view spell(const ExtentInterface &extent);

} // namespace kernelc
