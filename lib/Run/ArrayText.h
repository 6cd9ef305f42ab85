/// Arrays and values as text, such as `[[1, 2], [3, 4]]` and `{mass: 1, pos: [0, 0, 1]}`.
#pragma once

#include "HostArray.h"

namespace kernelc::run {

llvm::Expected<HostArray> parseArray(llvm::StringRef text, const ValueType &type, size_t rank,
                                     const ModuleInterface &module);

/// Of a large array, only the ends of each axis. Later lines are indented as if the first began at `column`.
std::string formatArray(const HostArray &array, size_t column);

} // namespace kernelc::run
