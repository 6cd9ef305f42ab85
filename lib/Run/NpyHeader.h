/// The start of a file in NumPy's .npy format, which describes the data after it.
#pragma once

#include "HostArray.h"

namespace kernelc::run {

struct NpyField : Leaf {
  bool isBigEndian = false;
};

struct NpyHeader {
  Shape shape;
  bool isColumnMajor = false;
  int64_t itemBytes = 0;
  /// Without padding. An item that is no struct is one field with no path.
  std::vector<NpyField> fields;
};

/// Takes the header off `file`, and checks that the rest is exactly the data.
llvm::Expected<NpyHeader> consumeNpyHeader(llvm::StringRef &file);

/// For row-major data. `shape` has the axes of a vector or matrix too. A bf16 is described as its bits.
std::string formatNpyHeader(const ValueType &type, const Shape &shape, const ModuleInterface &module);

} // namespace kernelc::run
