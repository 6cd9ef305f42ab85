#include "kernelc/Support/SourceFile.h"

#include "llvm/ADT/STLExtras.h"

namespace kernelc {

SourceFile::SourceFile(std::string name, llvm::StringRef contents) : fileName(std::move(name)), lineStarts{0} {
  contents.consume_front("\xEF\xBB\xBF");
  normalized.reserve(contents.size());
  char previous = 0;
  for (char c : contents) {
    if (std::exchange(previous, c) == '\r' && c == '\n')
      continue;
    if ((c & 0xC0) == 0x80)
      continuationBytes.push_back(normalized.size());
    normalized += c == '\r' ? '\n' : c;
    if (normalized.back() == '\n')
      lineStarts.push_back(normalized.size());
  }
}

LineColumn SourceFile::position(uint32_t offset) const {
  auto line = static_cast<unsigned>(llvm::upper_bound(lineStarts, offset) - lineStarts.begin());
  uint32_t start = lineStarts[line - 1];
  auto continuations = llvm::lower_bound(continuationBytes, offset) - llvm::lower_bound(continuationBytes, start);
  return {line, static_cast<unsigned>(offset - start - continuations + 1)};
}

llvm::StringRef SourceFile::line(unsigned number) const {
  if (number == 0 || number > lineStarts.size())
    return {};
  return text().drop_front(lineStarts[number - 1]).split('\n').first;
}

const SourceFile &SourceManager::add(std::string name, llvm::StringRef contents) {
  const SourceFile &file = *files.emplace_back(std::make_unique<SourceFile>(std::move(name), contents));
  byName[file.name()] = &file;
  return file;
}

} // namespace kernelc
