/// Errors, warnings and remarks, printed with their source line and a caret.
#pragma once

#include "kernelc/Support/SourceFile.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <type_traits>

namespace kernelc {

enum class Severity : uint8_t { Error, Warning, Remark, Note };

/// One row of DiagnosticKinds.def: a message, and the types of the arguments that fill it in.
template <typename... Arguments>
struct DiagnosticKind {
  Severity severity;
  const char *format;
};

/// Prints each message at once and only once, and stops after `maxErrors` errors.
class DiagnosticEngine {
public:
  static constexpr unsigned maxErrors = 50;

  explicit DiagnosticEngine(llvm::raw_ostream &out) : out(out) {}

  /// The files whose lines are quoted. The front end adds each one that it reads.
  SourceManager &sources() { return sourceManager; }

  template <typename... Arguments>
  void emit(SourceLoc loc, DiagnosticKind<Arguments...> kind, const std::type_identity_t<Arguments> &...arguments) {
    if (!isSaturated())
      report(kind.severity, loc, llvm::formatv(kind.format, arguments...));
  }

  /// Free text, for messages that come from later stages. A `line` of 0 names only the file.
  void report(Severity severity, llvm::StringRef fileName, unsigned line, unsigned column, const llvm::Twine &message);
  /// Free text. With a default `loc`, the message starts with `kernelc:`.
  void report(Severity severity, SourceLoc loc, const llvm::Twine &message);

  /// Counts every error reported, printed or not.
  unsigned errorCount() const { return errors; }
  bool hasErrors() const { return errors > 0; }
  /// True once nothing more will be printed, so that looking for further errors is wasted work.
  bool isSaturated() const { return printedErrors > maxErrors; }

private:
  llvm::raw_ostream &out;
  SourceManager sourceManager;
  llvm::StringSet<> printed;
  unsigned errors = 0;
  unsigned printedErrors = 0;
  bool droppedLast = false;
};

} // namespace kernelc
