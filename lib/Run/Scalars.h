/// The language's scalars, as bytes and as text.
#pragma once

#include "kernelc/Interface/Types.h"

#include "llvm/Support/Error.h"

#include <limits>

namespace kernelc::run {

/// Holds any scalar exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

inline bool isFloating(ScalarKind kind) { return kind >= ScalarKind::F16; }

/// Of a float type: the distance from 1 to the next value.
double epsilonOf(ScalarKind kind);

Number loadScalar(ScalarKind kind, const char *bytes);

/// Rounds to a float type. Returns false if the value is out of the type's range.
[[nodiscard]] bool storeScalar(ScalarKind kind, char *bytes, Number value);

/// Takes the language's literals, with a sign, and `inf` and `nan`.
llvm::Error parseScalar(ScalarKind kind, char *bytes, llvm::StringRef text);

/// The fewest digits that `parseScalar` reads as the same value.
std::string formatScalar(ScalarKind kind, const char *bytes);

} // namespace kernelc::run
