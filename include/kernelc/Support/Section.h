/// A piece of C++ in a `native fn`.
#pragma once

#include "kernelc/Support/SourceFile.h"

#include <optional>

namespace kernelc {

enum class Target : uint8_t { Cpu, Cuda };

struct Section {
  enum class Kind : uint8_t { Body, Replay, Adjoint, Prelude };
  /// Of each kind, in order.
  static constexpr llvm::StringLiteral keywords[] = {"body", "replay", "adjoint", "prelude"};

  Kind kind = Kind::Body;
  /// Set by a `cpu` or `cuda` in front.
  std::optional<Target> target;
  SourceLoc keywordLoc;
  /// What stands between the quotes, and where it starts.
  llvm::StringRef text;
  SourceLoc loc;

  static llvm::StringRef keywordOf(Kind kind) { return keywords[static_cast<size_t>(kind)]; }
  SourceLoc endLoc() const { return {loc.file, loc.offset + static_cast<uint32_t>(text.size())}; }
  bool isBlank() const { return text.trim().empty(); }
};

} // namespace kernelc
