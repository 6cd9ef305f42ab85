/// Source text, and positions in it.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace kernelc {

/// Both count from 1. A column counts characters, not bytes.
struct LineColumn {
  unsigned line;
  unsigned column;
};

/// The text of one file, with no byte-order mark and with every line end as `\n`.
class SourceFile {
public:
  SourceFile(std::string name, llvm::StringRef contents);

  llvm::StringRef name() const { return fileName; }
  llvm::StringRef text() const { return normalized; }
  LineColumn position(uint32_t offset) const;
  /// The line without its line end; empty if the file has no such line.
  llvm::StringRef line(unsigned number) const;

private:
  std::string fileName;
  std::string normalized;
  std::vector<uint32_t> lineStarts;
  /// Offsets of the bytes that continue a character, so that a column is found without scanning its line.
  std::vector<uint32_t> continuationBytes;
};

/// A position in a file. The default one stands for no place at all.
struct SourceLoc {
  const SourceFile *file = nullptr;
  uint32_t offset = 0;
};

/// Owns the files of one compilation.
class SourceManager {
public:
  const SourceFile &add(std::string name, llvm::StringRef contents);
  /// Null if no file has this name.
  const SourceFile *find(llvm::StringRef name) const { return byName.lookup(name); }

private:
  std::vector<std::unique_ptr<SourceFile>> files;
  llvm::StringMap<const SourceFile *> byName;
};

} // namespace kernelc
