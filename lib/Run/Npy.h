/// Arrays from and to NumPy's .npy files.
#pragma once

#include "HostArray.h"

namespace kernelc::run {

/// The file's numbers convert as literals do: floats round, and nothing else may change. Fields are matched by name.
llvm::Expected<HostArray> readNpy(const std::string &path, const ValueType &type, size_t rank,
                                  const ModuleInterface &module);

/// The contents of a file. NumPy has no bf16, so an array of them becomes one of f32.
std::string formatNpy(const HostArray &array);

} // namespace kernelc::run
