/// Numbers that have no type yet. Integers are exact in 128 bits, and floats are doubles.
#pragma once

#include "kernelc/Sema/Tree.h"

namespace kernelc::sema {

Literal integerLiteral(int64_t value);
Literal floatLiteral(double value);
/// Returns nothing for a number that no type could hold.
std::optional<Literal> parseLiteral(llvm::StringRef text, bool isFloat);
std::string spell(const Literal &literal);

/// The bits of `literal` as a `kind`, or nothing if it does not fit. A float never fits an integer type.
std::optional<uint64_t> bitsAs(const Literal &literal, ScalarKind kind);

/// These return nothing on overflow. Bitwise operators need integers, an integer divisor is not zero, and a shift count
/// is not negative.
std::optional<Literal> negate(const Literal &literal);
std::optional<Literal> foldLiterals(Op op, const Literal &lhs, const Literal &rhs);

bool compareLiterals(Op op, const Literal &lhs, const Literal &rhs);

} // namespace kernelc::sema
