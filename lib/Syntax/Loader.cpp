#include "kernelc/Support/DiagnosticKinds.h"
#include "kernelc/Support/Limits.h"
#include "kernelc/Syntax/Program.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

namespace kernelc::syntax {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// Reads at most `maxBytes`, so that an endless stream is refused like a large file.
llvm::Expected<std::string> readAtMost(llvm::StringRef name, size_t maxBytes) {
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(name);
  if (!file)
    return file.takeError();
  std::string text;
  std::array<char, 1 << 16> buffer;
  llvm::Expected<size_t> count = 0;
  while (count && text.size() < maxBytes && (count = fs::readNativeFile(*file, buffer)) && *count > 0)
    text.append(buffer.data(), *count);
  (void)fs::closeFile(*file);
  if (!count)
    return count.takeError();
  return text;
}

class Loader {
public:
  Loader(llvm::ArrayRef<std::string> includeDirs, DiagnosticEngine &diagnostics)
      : includeDirs(includeDirs), diagnostics(diagnostics) {}

  std::optional<Program> run(llvm::StringRef mainPath, llvm::ArrayRef<std::string> defines) {
    bool isComplete = load(mainPath.str(), SourceLoc());
    // Loading appends to the trees.
    for (size_t index = 0; index < program.trees.size(); ++index)
      for (const Import &import : program.trees[index]->imports)
        isComplete &= loadImport(import);
    for (const std::string &define : defines)
      isComplete &= addOverride(define);
    if (!isComplete)
      return std::nullopt;
    return std::move(program);
  }

private:
  bool load(const std::string &name, SourceLoc importedAt) {
    fs::UniqueID id;
    if (!fs::getUniqueID(name, id) && !seen.insert(id).second)
      return true;
    llvm::Expected<std::string> text = readAtMost(name, bytesLeft + 1);
    if (!text) {
      diagnostics.emit(importedAt, diag::CannotRead, name, llvm::toString(text.takeError()));
      return false;
    }
    if (text->size() > bytesLeft) {
      SourceLoc loc = importedAt.file ? importedAt : SourceLoc{&diagnostics.sources().add(name, text->substr(0, 256))};
      diagnostics.emit(loc, diag::SourceTooLarge, limits::sourceBytes >> 20);
      return false;
    }
    bytesLeft -= text->size();
    std::unique_ptr<Tree> tree = parseFile(diagnostics.sources().add(name, *text), diagnostics);
    if (!tree)
      return false;
    program.trees.push_back(std::move(tree));
    program.paths.push_back(name);
    return true;
  }

  bool loadImport(const Import &import) {
    if (llvm::is_contained({".h", ".hpp", ".cuh"}, path::extension(import.path))) {
      diagnostics.emit(import.loc, diag::NotSupported, "importing a C header");
      return false;
    }
    if (std::optional<std::string> name = find(import))
      return load(*name, import.loc);
    diagnostics.emit(import.loc, diag::ImportNotFound, import.path);
    return false;
  }

  std::optional<std::string> find(const Import &import) const {
    llvm::SmallVector<llvm::StringRef> folders{path::parent_path(import.loc.file->name())};
    llvm::append_range(folders, includeDirs);
    for (llvm::StringRef folder : folders) {
      llvm::SmallString<256> name(path::is_absolute(import.path) ? "" : folder);
      path::append(name, import.path);
      if (fs::is_regular_file(name))
        return name.str().str();
    }
    return std::nullopt;
  }

  bool addOverride(const std::string &define) {
    const SourceFile &file = diagnostics.sources().add("<-D " + define.substr(0, define.find('=')) + ">", define);
    std::optional<Override> parsed = parseOverride(file, diagnostics);
    if (!parsed)
      return false;
    program.overrides.push_back(std::move(*parsed));
    return true;
  }

  llvm::ArrayRef<std::string> includeDirs;
  DiagnosticEngine &diagnostics;
  Program program;
  std::set<fs::UniqueID> seen;
  size_t bytesLeft = limits::sourceBytes;
};

} // namespace

std::optional<Program> loadProgram(llvm::StringRef path, llvm::ArrayRef<std::string> includeDirs,
                                   llvm::ArrayRef<std::string> defines, DiagnosticEngine &diagnostics) {
  return Loader(includeDirs, diagnostics).run(path, defines);
}

} // namespace kernelc::syntax
