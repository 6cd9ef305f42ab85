/// Nested lists and records of words: the syntax of an argument, and of the header of a .npy file.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace kernelc::run {

/// Points into the text that it was parsed from.
struct Literal {
  enum class Kind : uint8_t {
    /// `2.5`, `'<f4'`.
    Word,
    /// `[1, 2]`, `(1, 2)`.
    List,
    /// `{a: 1, 'b': 2}`.
    Record,
  };
  Kind kind = Kind::Word;
  /// Without its quotes.
  llvm::StringRef word;
  /// Of an item of a record.
  llvm::StringRef key;
  std::vector<Literal> items;

  /// Null unless this is a record with that key.
  const Literal *find(llvm::StringRef wanted) const;
};

llvm::Expected<Literal> parseLiteral(llvm::StringRef text);

} // namespace kernelc::run
