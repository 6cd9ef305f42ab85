/// One operation on constant scalars, with the result that a run would give.
#pragma once

#include "kernelc/Sema/Tree.h"

#include <compare>

namespace kernelc::sema {

/// `kind` is the type of the first operand. Returns nothing for an integer division by zero.
std::optional<uint64_t> foldScalar(Op op, ScalarKind kind, ScalarKind resultKind, llvm::ArrayRef<uint64_t> operands);

/// Whether a comparison is true of operands in this order.
bool holds(Op comparison, std::partial_ordering order);

/// The value of an integer's bits; a `u64` saturates.
int64_t integerValue(uint64_t bits, ScalarKind kind);

} // namespace kernelc::sema
