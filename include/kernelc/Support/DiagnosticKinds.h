/// One constant for each message of the front end.
#pragma once

#include "kernelc/Support/Diagnostics.h"

namespace kernelc::diag {

using Text = llvm::StringRef;
using Count = int64_t;

/// A type, as the user would write it.
struct TypeName {
  template <typename Type>
  TypeName(const Type *type) : spelling(type->str()) {}

  std::string spelling;
};

inline llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const TypeName &type) { return out << type.spelling; }

#define DIAGNOSTIC(severity, name, format, ...)                                                                        \
  inline constexpr DiagnosticKind<__VA_ARGS__> name{Severity::severity, format};
#include "kernelc/Support/DiagnosticKinds.def"
#undef DIAGNOSTIC

} // namespace kernelc::diag
