#include "Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <fmt/format.h>

#include <algorithm>

namespace kernelc {
namespace {

/// GCC warns about the characters that change the direction of text, even in a comment.
constexpr const char *directionControls[] = {"\u202A", "\u202B", "\u202C", "\u202D", "\u202E",
                                             "\u2066", "\u2067", "\u2068", "\u2069"};

/// One line of a block comment, which can neither end the comment nor draw a warning.
std::string commentLine(llvm::StringRef text) {
  std::string line = text.str();
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' && c != '\t'; }, ' ');
  for (const char *control : directionControls)
    line = replaceAll(line, control, "");
  line = replaceAll(line, "*/", "* /");
  line = replaceAll(line, "/*", "/ *");
  // The trigraph for a backslash. A backslash itself is harmless, since the next line starts with a space.
  line = replaceAll(line, "?\?/", "?? /");
  return llvm::StringRef(line).rtrim().str();
}

} // namespace

std::string replaceAll(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to) {
  llvm::SmallVector<llvm::StringRef> parts;
  text.split(parts, from);
  return llvm::join(parts, to);
}

std::string docComment(llvm::StringRef text, llvm::StringRef indent) {
  text = text.trim();
  if (text.empty())
    return "";
  if (!text.contains('\n'))
    return (indent + "/** " + commentLine(text) + " */\n").str();

  std::string comment = (indent + "/**\n").str();
  for (llvm::StringRef line : llvm::split(text, '\n'))
    comment += (indent + " *" + commentLine((" " + line).str()) + "\n").str();
  return (comment + indent + " */\n").str();
}

std::string stringLiteral(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream(escaped).write_escaped(text);
  // With `?` escaped, no flag can make a trigraph of it.
  return '"' + llvm::join(llvm::split(escaped, '?'), "\\?") + '"';
}

std::string portablePosition(const SourcePosition &position) {
  return fmt::format("{}:{}:{}", llvm::sys::path::filename(position.file).str(), position.line, position.column);
}

} // namespace kernelc
