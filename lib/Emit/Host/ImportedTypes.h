/// The structs that come from imported C headers: the generated header reuses them, and the launchers stand in for
/// them.
#pragma once

#include "kernelc/Emit/Host/CNames.h"

namespace kernelc {

/// Gives the imported structs their own C names, and chooses the headers to include. Returns false after an error.
bool reuseImportedTypes(const ModuleInterface &module, const HeaderItems &imported, CNames &names,
                        DiagnosticEngine &diagnostics);

/// What the generated header needs before its own types: `#include` lines, and the tags that those do not bring.
std::string introduceImportedTypes(const CNames &names);

/// The launchers include none of the user's headers. They define a struct for each imported one, with the same layout
/// and the same way of being passed.
CNames withStandIns(CNames names);

} // namespace kernelc
