#include "kernelc/Toolchain/SnippetChecker.h"

#include "BlockFeatures.h"
#include "ClangInvocation.h"
#include "Nvrtc.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaCUDA.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc {
namespace {

/// Puts each error at the first of its locations that the user wrote.
class ErrorCollector : public clang::DiagnosticConsumer {
public:
  explicit ErrorCollector(const SnippetFiles &files) : files(files) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    clang::SourceLocation loc = diagnostic.getLocation();
    if (level >= clang::DiagnosticsEngine::Error)
      addError(diagnostic, text.str().str());
    else if (level != clang::DiagnosticsEngine::Note)
      latest = nullptr;
    else if (std::optional<SourcePosition> position = latest ? files.userPosition(loc) : std::nullopt)
      addNote({*position, text.str().str()});
  }

  /// Errors outside the user's text mostly follow from those in it.
  std::vector<SnippetError> takeErrors() {
    bool hasPlaced = llvm::any_of(errors, [](const Entry &entry) { return entry.isPlaced; });
    std::vector<SnippetError> result;
    for (Entry &entry : errors)
      if (entry.isPlaced || entry.error.isCertain || !hasPlaced)
        result.push_back(std::move(entry.error));
    return result;
  }

private:
  struct Entry {
    SnippetError error;
    bool isPlaced = false;
  };

  void addError(const clang::Diagnostic &diagnostic, std::string text) {
    std::optional<SourcePosition> own = files.userPosition(diagnostic.getLocation());
    SourcePosition blamed = files.blame(diagnostic.getLocation());
    latest = &errors.emplace_back(Entry{{{own.value_or(blamed), std::move(text)}}, own.has_value()});
    latest->error.isCertain = diagnostic.getDiags()->getDiagnosticIDs()->isWarningOrExtension(diagnostic.getID());
    if (own && own->file != blamed.file)
      latest->error.notes.push_back({blamed, "included from here"});
  }

  void addNote(SnippetMessage note) {
    if (std::exchange(latest->isPlaced, true))
      latest->error.notes.push_back(std::move(note));
    else
      latest->error.position = note.position;
  }

  const SnippetFiles &files;
  std::vector<Entry> errors;
  Entry *latest = nullptr;
};

/// Sees to it that each brace of a snippet has its partner in that snippet.
class BraceMatcher {
public:
  explicit BraceMatcher(const SnippetFiles &files) : files(files) {}

  void see(const clang::Token &token) {
    clang::SourceLocation loc = token.getLocation();
    if (token.is(clang::tok::l_brace))
      open.push_back(loc);
    if (mismatch || !token.isOneOf(clang::tok::r_brace, clang::tok::eof))
      return;
    clang::SourceLocation partner = open.empty() ? clang::SourceLocation() : open.pop_back_val();
    if (files.snippetOf(loc) != files.snippetOf(partner)) {
      bool isStray = files.snippetOf(loc).has_value();
      mismatch = {{files.blame(isStray ? loc : partner),
                   isStray ? "this '}' closes nothing in its section" : "this '{' is not closed in its section"},
                  {},
                  /*isCertain=*/true};
    }
  }

  std::optional<SnippetError> mismatch;

private:
  const SnippetFiles &files;
  llvm::SmallVector<clang::SourceLocation> open;
};

/// NVRTC takes a plain function for a device function. Clang has to be told, but not in the headers of the system.
class DeviceByDefault : public clang::PPCallbacks {
public:
  DeviceByDefault(clang::CompilerInstance &compiler, const SnippetFiles &files) : compiler(compiler), files(files) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason, clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override {
    if (isOn == files.isUsers(file))
      return;
    isOn = !isOn;
    if (isOn)
      compiler.getSema().CUDA().PushForceHostDevice();
    else
      compiler.getSema().CUDA().PopForceHostDevice();
  }

private:
  clang::CompilerInstance &compiler;
  const SnippetFiles &files;
  bool isOn = false;
};

class CheckAction : public clang::ASTFrontendAction {
public:
  CheckAction(SnippetFiles &files, SnippetReport &report) : braces(files), files(files), report(report) {}

  BraceMatcher braces;

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, llvm::StringRef) override {
    // The callbacks that are added last run first.
    if (compiler.getLangOpts().CUDA)
      compiler.getPreprocessor().addPPCallbacks(std::make_unique<DeviceByDefault>(compiler, files));
    files.watch(compiler.getPreprocessor());
    compiler.getPreprocessor().setTokenWatcher([this](const clang::Token &token) { braces.see(token); });
    return std::make_unique<clang::ASTConsumer>();
  }

  void EndSourceFileAction() override {
    clang::CompilerInstance &compiler = getCompilerInstance();
    files.expand(report);
    for (const auto &[name, identifier] : compiler.getPreprocessor().getIdentifierTable())
      if (identifier->hadMacroDefinition())
        report.macros.insert(name);
    if (compiler.getLangOpts().CUDA)
      findBlockFeatures(compiler.getASTContext(), files, report);
  }

  SnippetFiles &files;
  SnippetReport &report;
};

std::vector<std::string> flagsFor(const SnippetOptions &options) {
  // These warnings are of code that would crash.
  std::vector<std::string> flags = {"-fsyntax-only", "-ferror-limit=0", "-Wno-everything", "-Werror=return-type",
                                    "-Werror=non-pod-varargs"};
  for (const std::string &folder : options.includeDirs)
    flags.push_back("-I" + folder);
  if (!options.cudaArch)
    return flags;
  flags.insert(flags.end(), {"-xcuda", "-std=c++17", "--cuda-device-only", "-nocudalib", "--no-cuda-version-check",
                             "--cuda-path=" + cudaIncludeDirs().front() + "/..",
                             "--cuda-gpu-arch=sm_" + std::to_string(*options.cudaArch)});
  for (const std::string &folder : cudaIncludeDirs())
    flags.push_back("-isystem" + folder);
  return flags;
}

} // namespace

SnippetReport checkSnippets(llvm::ArrayRef<Snippet> snippets, const SnippetOptions &options) {
  SnippetFiles files(snippets);
  ErrorCollector errors(files);
  SnippetReport report;
  CheckAction action(files, report);
  std::vector<std::string> flags = flagsFor(options);
  auto compiler = createClang(llvm::map_to_vector(flags, [](const std::string &flag) { return flag.c_str(); }),
                              files.mainText(), "./.kernelc-snippets.cpp", errors);
  if (compiler) {
    files.addTo(*compiler);
    compiler->ExecuteAction(action);
  }
  // After a lost brace, all else that Clang says is beside the point.
  report.errors = action.braces.mismatch ? std::vector{*action.braces.mismatch} : errors.takeErrors();
  return report;
}

bool isCppKeyword(llvm::StringRef name) {
  static const clang::LangOptions language = [] {
    clang::LangOptions options;
    std::vector<std::string> includes;
    clang::LangOptions::setLangDefaults(options, clang::Language::CXX, llvm::Triple(), includes,
                                        clang::LangStandard::lang_gnucxx20);
    options.CXXOperatorNames = options.WChar = options.Char8 = options.Coroutines = options.GNUKeywords = true;
    return options;
  }();
  static const clang::IdentifierTable table(language);
  auto found = table.find(name);
  return found != table.end() && found->second->getTokenID() != clang::tok::identifier;
}

} // namespace kernelc
