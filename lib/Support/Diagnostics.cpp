#include "kernelc/Support/Diagnostics.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/ConvertUTF.h"

namespace kernelc {
namespace {

constexpr size_t maxQuotedCharacters = 160;
constexpr size_t maxMessageCharacters = 1000;

llvm::StringRef label(Severity severity) {
  switch (severity) {
  case Severity::Error:
    return "error";
  case Severity::Warning:
    return "warning";
  case Severity::Remark:
    return "remark";
  case Severity::Note:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

/// Takes one character off `text`. What would garble a terminal comes back as `?`.
llvm::StringRef takeCharacter(llvm::StringRef &text) {
  const auto *bytes = text.bytes_begin();
  unsigned size = llvm::getUTF8SequenceSize(bytes, text.bytes_end());
  bool isControl = (*bytes < ' ' && *bytes != '\t' && *bytes != '\n') || *bytes == 0x7F;
  llvm::StringRef character = size == 0 || isControl ? "?" : text.take_front(size);
  text = text.drop_front(std::max(size, 1U));
  return character;
}

void printClipped(llvm::raw_ostream &out, llvm::StringRef text, size_t maxCharacters) {
  for (size_t count = 0; count < maxCharacters && !text.empty(); ++count)
    out << takeCharacter(text);
  out << (text.empty() ? "\n" : "...\n");
}

/// Prints the part of `line` around `column`, and a caret under it.
void quote(llvm::raw_ostream &out, llvm::StringRef line, unsigned column) {
  size_t before = std::max(column, 1U) - 1;
  std::string indent;
  if (before >= maxQuotedCharacters) {
    for (; before > maxQuotedCharacters / 2 && !line.empty(); --before)
      takeCharacter(line);
    out << "...";
    indent = "   ";
  }
  for (llvm::StringRef rest = line; before > 0 && !rest.empty(); --before)
    indent += takeCharacter(rest) == "\t" ? '\t' : ' ';
  printClipped(out, line, maxQuotedCharacters);
  out << indent << "^\n";
}

} // namespace

void DiagnosticEngine::report(Severity severity, llvm::StringRef fileName, unsigned line, unsigned column,
                              const llvm::Twine &message) {
  std::string place = line ? llvm::formatv("{0}:{1}:{2}", fileName, line, column).str() : fileName.str();
  std::string heading = (place + ": " + label(severity) + ": " + message).str();
  errors += severity == Severity::Error;
  // A note shares the fate of the message that it explains.
  if (severity != Severity::Note)
    droppedLast = isSaturated() || !printed.insert(heading).second;
  if (droppedLast)
    return;
  if (severity == Severity::Error && ++printedErrors > maxErrors) {
    out << "kernelc: too many errors; stopping\n";
    droppedLast = true;
    return;
  }
  printClipped(out, heading, place.size() + maxMessageCharacters);
  const SourceFile *file = sourceManager.find(fileName);
  if (file && line)
    quote(out, file->line(line), column);
}

void DiagnosticEngine::report(Severity severity, SourceLoc loc, const llvm::Twine &message) {
  if (!loc.file)
    return report(severity, "kernelc", 0, 0, message);
  auto [line, column] = loc.file->position(loc.offset);
  report(severity, loc.file->name(), line, column, message);
}

} // namespace kernelc
