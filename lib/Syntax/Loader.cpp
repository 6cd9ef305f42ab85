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

struct FoundFile {
  std::string name;
  /// As in `FoundHeader`.
  std::string spelling;
};

class Loader {
public:
  Loader(llvm::ArrayRef<std::string> includeDirs, DiagnosticEngine &diagnostics)
      : includeDirs(includeDirs), diagnostics(diagnostics) {}

  std::optional<Program> run(llvm::StringRef mainPath, llvm::ArrayRef<std::string> defines) {
    bool isComplete = load({mainPath.str(), path::filename(mainPath).str()}, SourceLoc());
    // Loading appends to the trees.
    for (size_t index = 0; index < program.trees.size(); ++index)
      for (const Import &import : program.trees[index]->imports)
        isComplete &= loadImport(import, index);
    for (const std::string &define : defines)
      isComplete &= addOverride(define);
    if (!isComplete)
      return std::nullopt;
    return std::move(program);
  }

private:
  bool isNew(const std::string &name) {
    fs::UniqueID id;
    return fs::getUniqueID(name, id) || seen.insert(id).second;
  }

  bool load(const FoundFile &file, SourceLoc importedAt) {
    const std::string &name = file.name;
    if (!isNew(name))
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
    spellings.push_back(file.spelling);
    return true;
  }

  bool loadImport(const Import &import, size_t importer) {
    if (llvm::is_contained({".hpp", ".hh", ".hxx", ".cuh"}, path::extension(import.path))) {
      diagnostics.emit(import.loc, diag::NotSupported, "importing a C++ header");
      return false;
    }
    std::optional<FoundFile> file = find(import, importer);
    if (!file) {
      diagnostics.emit(import.loc, diag::ImportNotFound, import.path);
      return false;
    }
    return path::extension(import.path) == ".h" ? addHeader(*file, import.loc) : load(*file, import.loc);
  }

  bool addHeader(const FoundFile &file, SourceLoc importedAt) {
    auto breaksInclude = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
    if (llvm::any_of(file.spelling, breaksInclude) || llvm::StringRef(file.spelling).contains("??")) {
      diagnostics.emit(importedAt, diag::UnspellableHeader);
      return false;
    }
    if (isNew(file.name))
      program.headers.push_back({{file.name, importedAt}, file.spelling});
    return true;
  }

  std::optional<FoundFile> find(const Import &import, size_t importer) const {
    auto within = [&](llvm::StringRef folder) {
      llvm::SmallString<256> name(path::is_absolute(import.path) ? "" : folder);
      path::append(name, import.path);
      return name.str().str();
    };
    if (std::string beside = within(path::parent_path(program.paths[importer])); fs::is_regular_file(beside))
      return FoundFile{beside, within(path::parent_path(spellings[importer]))};
    for (llvm::StringRef folder : includeDirs)
      if (fs::is_regular_file(within(folder)))
        return FoundFile{within(folder), import.path};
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
  /// One for each tree.
  std::vector<std::string> spellings;
  std::set<fs::UniqueID> seen;
  size_t bytesLeft = limits::sourceBytes;
};

} // namespace

std::optional<Program> loadProgram(llvm::StringRef path, llvm::ArrayRef<std::string> includeDirs,
                                   llvm::ArrayRef<std::string> defines, DiagnosticEngine &diagnostics) {
  return Loader(includeDirs, diagnostics).run(path, defines);
}

} // namespace kernelc::syntax
