#include "SnippetFiles.h"

#include "ClangInvocation.h"
#include "kernelc/Support/LineDirective.h"

#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/Path.h"

namespace kernelc {

static SourcePosition positionOf(SourceLoc loc) {
  if (!loc.file)
    return {"kernelc"};
  auto [line, column] = loc.file->position(loc.offset);
  return {loc.file->name().str(), line, column};
}

static std::string fileNameOf(size_t snippet) { return ".kernelc-snippet-" + std::to_string(snippet); }

static std::string inQuotes(const std::string &name) { return '"' + name + '"'; }

class SnippetFiles::Watcher : public clang::PPCallbacks {
public:
  explicit Watcher(SnippetFiles &files) : files(files), sources(*files.sources) {}

  void InclusionDirective(clang::SourceLocation hash, const clang::Token &, llvm::StringRef, bool,
                          clang::CharSourceRange name, clang::OptionalFileEntryRef header, llvm::StringRef,
                          llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind kind) override {
    auto [includer, begin] = sources.getDecomposedLoc(hash);
    latest = nullptr;
    if (!header || clang::SrcMgr::isSystem(kind) || !files.inclusions.contains(includer))
      return;
    llvm::StringRef text = sources.getBufferData(includer);
    size_t end = name.getEnd().isFileID() ? sources.getFileOffset(name.getEnd()) : text.find('\n', begin);
    latest = &files.inclusions[includer].emplace_back(Inclusion{begin, unsigned(std::min(end, text.size()))});
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                        clang::FileID includer, clang::SourceLocation) override {
    Inclusion *inclusion = std::exchange(latest, nullptr);
    if (reason != LexedFileChangeReason::EnterFile)
      return;
    if (inclusion) {
      inclusion->file = file;
      files.inclusions[file];
    } else if (includer == sources.getMainFileID() && !clang::SrcMgr::isSystem(kind)) {
      size_t index = llvm::upper_bound(files.starts, sources.getFileOffset(sources.getIncludeLoc(file))) -
                     files.starts.begin() - 1;
      if (files.snippets[index].isUsers) {
        files.snippetFiles[file] = index;
        files.inclusions[file];
      }
    }
  }

private:
  SnippetFiles &files;
  const clang::SourceManager &sources;
  Inclusion *latest = nullptr;
};

SnippetFiles::SnippetFiles(llvm::ArrayRef<Snippet> snippets) : snippets(snippets) {
  for (auto [index, snippet] : llvm::enumerate(snippets)) {
    starts.push_back(main.size());
    main += snippet.isUsers ? "#include " + inQuotes(fileNameOf(index)) + "\n" : snippet.text;
  }
}

std::string SnippetFiles::pathOf(size_t snippet) const {
  llvm::SmallString<128> path = llvm::sys::path::parent_path(snippets[snippet].loc.file->name());
  llvm::sys::path::append(path, fileNameOf(snippet));
  return path.str().str();
}

void SnippetFiles::addTo(clang::CompilerInstance &compiler) const {
  for (auto [index, snippet] : llvm::enumerate(snippets)) {
    if (!snippet.isUsers)
      continue;
    std::string path = pathOf(index);
    addFileInMemory(compiler, llvm::sys::path::is_absolute(path) ? path : "./" + path, snippet.text);
  }
}

void SnippetFiles::watch(clang::Preprocessor &preprocessor) {
  sources = &preprocessor.getSourceManager();
  // A path may hold what an `#include` cannot.
  for (auto [index, snippet] : llvm::enumerate(snippets))
    if (snippet.isUsers)
      preprocessor.getHeaderSearchInfo().AddIncludeAlias(inQuotes(fileNameOf(index)), pathOf(index));
  preprocessor.addPPCallbacks(std::make_unique<Watcher>(*this));
}

std::string SnippetFiles::nameOf(clang::FileID file) const {
  return llvm::sys::path::remove_leading_dotslash(sources->getFileEntryRefForID(file)->getName()).str();
}

std::optional<size_t> SnippetFiles::snippetOf(clang::SourceLocation loc) const {
  for (loc = sources->getExpansionLoc(loc); loc.isValid(); loc = sources->getIncludeLoc(sources->getFileID(loc)))
    if (auto found = snippetFiles.find(sources->getFileID(loc)); found != snippetFiles.end())
      return found->second;
  return std::nullopt;
}

std::optional<SourcePosition> SnippetFiles::userPosition(clang::SourceLocation loc) const {
  if (!sources || loc.isInvalid())
    return std::nullopt;
  auto [file, offset] = sources->getDecomposedLoc(sources->getFileLoc(loc));
  if (auto found = snippetFiles.find(file); found != snippetFiles.end()) {
    SourceLoc start = snippets[found->second].loc;
    return positionOf({start.file, start.offset + offset});
  }
  if (!inclusions.contains(file))
    return std::nullopt;
  SourceFile before(nameOf(file), sources->getBufferData(file).take_front(offset));
  return positionOf({&before, static_cast<uint32_t>(before.text().size())});
}

SourcePosition SnippetFiles::blame(clang::SourceLocation loc) const {
  while (sources && loc.isValid()) {
    auto [file, offset] = sources->getDecomposedLoc(sources->getFileLoc(loc));
    if (snippetFiles.contains(file))
      return *userPosition(loc);
    if (file == sources->getMainFileID())
      return positionOf(snippets[llvm::upper_bound(starts, offset) - starts.begin() - 1].loc);
    loc = sources->getIncludeLoc(file);
  }
  return positionOf({});
}

void SnippetFiles::expand(SnippetReport &report) const {
  report.expanded.resize(snippets.size());
  for (auto [file, index] : snippetFiles)
    report.expanded[index] = expand(file, report);
}

std::string SnippetFiles::expand(clang::FileID file, SnippetReport &report) const {
  llvm::StringRef text = sources->getBufferData(file);
  if (!snippetFiles.contains(file))
    report.headers[nameOf(file)] = text;
  // The second line end takes up a backslash at the end of the text.
  auto piece = [&](size_t begin, size_t end) {
    SourceFile clean("", text.slice(begin, end));
    SourcePosition start = *userPosition(sources->getComposedLoc(file, begin));
    return clean.text().trim().empty() ? ""
                                       : lineDirective(start.file, start.line) + clean.text().rtrim().str() + "\n\n";
  };
  std::string result;
  size_t done = 0;
  for (const Inclusion &inclusion : inclusions.at(file)) {
    result += piece(std::exchange(done, inclusion.end), inclusion.begin);
    if (inclusion.file.isValid())
      result += expand(inclusion.file, report);
  }
  return result + piece(done, text.size());
}

} // namespace kernelc
