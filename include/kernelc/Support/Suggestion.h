/// "Did you mean", for a name that is not known.
#pragma once

#include "kernelc/Support/Diagnostics.h"

#include "llvm/ADT/ArrayRef.h"

namespace kernelc {

/// The candidate of which `name` is most likely a misspelling; empty if none is close.
llvm::StringRef closestName(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> candidates);

/// A message with a suggestion at its end, if there is one. It owns its format, so it is made where it is reported.
template <typename... Arguments>
class Suggesting : public DiagnosticKind<Arguments...> {
public:
  Suggesting(DiagnosticKind<Arguments...> kind, llvm::StringRef name)
      : DiagnosticKind<Arguments...>(kind),
        text(kind.format + (name.empty() ? "" : "; did you mean '" + name.str() + "'?")) {
    this->format = text.c_str();
  }
  Suggesting(const Suggesting &) = delete;

private:
  std::string text;
};

} // namespace kernelc
