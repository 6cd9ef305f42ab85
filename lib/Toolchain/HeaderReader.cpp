// Clang parses the headers once for their errors and declarations. A macro has no value until it is expanded, so a
// second parse makes a constant of each one that the program names.

#include "kernelc/Toolchain/HeaderReader.h"

#include "ClangInvocation.h"
#include "HeaderDeclarations.h"
#include "kernelc/Support/DiagnosticKinds.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Path.h"

#include <set>

namespace kernelc {
namespace {

std::string aliasOf(size_t header) { return "\".kernelc-import-" + std::to_string(header) + "\""; }

class ParseAction : public clang::ASTFrontendAction {
public:
  using Reader = llvm::function_ref<void(clang::CompilerInstance &)>;

  ParseAction(llvm::ArrayRef<ImportedHeader> headers, Reader read) : headers(headers), read(read) {}

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, llvm::StringRef) override {
    // A path may hold what an `#include` cannot.
    for (auto [index, header] : llvm::enumerate(headers))
      compiler.getPreprocessor().getHeaderSearchInfo().AddIncludeAlias(aliasOf(index), header.path);
    return std::make_unique<clang::ASTConsumer>();
  }

  void EndSourceFileAction() override { read(getCompilerInstance()); }

  llvm::ArrayRef<ImportedHeader> headers;
  Reader read;
};

/// Parses a line that includes each header, and then `rest`.
void parse(const HeaderRequest &request, const std::string &rest, clang::DiagnosticConsumer &consumer,
           ParseAction::Reader read) {
  std::vector<const char *> flags = {"-xc", "-std=gnu23",      "-fsyntax-only",
                                     "-w",  "-ferror-limit=0", "-fno-spell-checking"};
  for (const std::string &folder : request.includeDirs)
    flags.insert(flags.end(), {"-I", folder.c_str()});
  std::string source;
  for (size_t index = 0; index < request.headers.size(); ++index)
    source += "#include " + aliasOf(index) + "\n";
  if (auto compiler = createClang(flags, source + rest, "./.kernelc-imports.c", consumer)) {
    compiler->getFrontendOpts().SkipFunctionBodies = true;
    ParseAction action(request.headers, read);
    compiler->ExecuteAction(action);
  }
}

class ErrorReporter : public clang::DiagnosticConsumer {
public:
  ErrorReporter(llvm::ArrayRef<ImportedHeader> headers, DiagnosticEngine &diagnostics)
      : headers(headers), diagnostics(diagnostics) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    SourceLoc loc;
    size_t header = headers.size() - 1;
    if (diagnostic.getLocation().isValid()) {
      loc = toSourceLoc(diagnostic.getLocation(), diagnostic.getSourceManager(), diagnostics.sources());
      header = std::min<size_t>(header, importOf(diagnostic.getLocation(), diagnostic.getSourceManager()).value_or(0));
    }
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    if (level >= clang::DiagnosticsEngine::Error) {
      diagnostics.report(Severity::Error, loc.file ? loc : headers[header].loc, text);
      if (loc.file && explained.insert(header).second)
        diagnostics.emit(headers[header].loc, diag::ImportedHere);
    } else if (level == clang::DiagnosticsEngine::Note && loc.file && getNumErrors() > 0) {
      diagnostics.report(Severity::Note, loc, text);
    }
  }

private:
  llvm::ArrayRef<ImportedHeader> headers;
  DiagnosticEngine &diagnostics;
  std::set<size_t> explained;
};

/// Keeps the lines of the main file that have errors.
struct FailedLines : clang::DiagnosticConsumer {
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
    if (level >= clang::DiagnosticsEngine::Error && diagnostic.getLocation().isValid())
      lines.insert(diagnostic.getSourceManager().getExpansionLineNumber(diagnostic.getLocation()));
  }

  std::set<unsigned> lines;
};

/// Whether the parser is sure to find the end of the macro's expansion, so that it cannot spoil what follows.
bool isSelfContained(const clang::MacroInfo &macro, clang::Preprocessor &preprocessor) {
  using namespace clang::tok;
  llvm::SetVector<const clang::MacroInfo *> reached;
  reached.insert(&macro);
  for (size_t next = 0; next < reached.size(); ++next) {
    llvm::SmallVector<TokenKind> closers;
    for (const clang::Token &token : reached[next]->tokens()) {
      if (token.isOneOf(l_paren, l_square))
        closers.push_back(token.is(l_paren) ? r_paren : r_square);
      if (token.isOneOf(l_brace, r_brace, semi) ||
          (token.isOneOf(r_paren, r_square) && (closers.empty() || token.isNot(closers.pop_back_val()))))
        return false;
      if (const clang::IdentifierInfo *name = token.getIdentifierInfo(); name && preprocessor.getMacroInfo(name))
        reached.insert(preprocessor.getMacroInfo(name));
    }
    if (!closers.empty())
      return false;
  }
  return true;
}

class Reader {
public:
  Reader(const HeaderRequest &request, DiagnosticEngine &diagnostics) : request(request), diagnostics(diagnostics) {}

  std::optional<HeaderItems> run() {
    items.headers = request.headers;
    ErrorReporter errors(request.headers, diagnostics);
    parse(request, "", errors, [&](clang::CompilerInstance &compiler) {
      if (errors.getNumErrors() > 0)
        return;
      addFiles(compiler);
      addDeclarations(compiler.getASTContext(), request, diagnostics.sources(), items);
      addMacros(compiler.getPreprocessor());
    });
    if (errors.getNumErrors() > 0)
      return std::nullopt;
    if (!wantedMacros.empty())
      evaluateMacros();
    return std::move(items);
  }

private:
  void addFiles(clang::CompilerInstance &compiler) {
    const clang::SourceManager &sources = compiler.getSourceManager();
    llvm::StringSet<> seen;
    for (unsigned index = 0; index < sources.local_sloc_entry_size(); ++index) {
      const clang::SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(index);
      if (!entry.isFile() || entry.getFile().getIncludeLoc().isInvalid() ||
          clang::SrcMgr::isSystem(entry.getFile().getFileCharacteristic()))
        continue;
      if (clang::OptionalFileEntryRef file = entry.getFile().getContentCache().OrigEntry)
        if (llvm::StringRef name = llvm::sys::path::remove_leading_dotslash(file->getName()); seen.insert(name).second)
          items.filesRead.push_back(name.str());
    }
    for (ImportedHeader &header : items.headers)
      if (clang::OptionalFileEntryRef file = compiler.getFileManager().getOptionalFileRef(header.path))
        header.isGuarded = compiler.getPreprocessor().getHeaderSearchInfo().isFileMultipleIncludeGuarded(*file);
  }

  void addMacros(clang::Preprocessor &preprocessor) {
    const clang::SourceManager &sources = preprocessor.getSourceManager();
    for (const clang::IdentifierInfo *identifier : llvm::make_first_range(preprocessor.macros())) {
      const clang::MacroInfo *macro = preprocessor.getMacroInfo(identifier);
      if (!macro || !importOf(macro->getDefinitionLoc(), sources))
        continue;
      std::string name = identifier->getName().str();
      if (macro->isObjectLike())
        items.takenInC.insert(name);
      if (sources.isInSystemHeader(macro->getDefinitionLoc()))
        continue;
      SourceLoc loc = toSourceLoc(macro->getDefinitionLoc(), sources, diagnostics.sources());
      const char *reason = macro->isObjectLike() ? "the macro is not a constant number" : "the macro takes arguments";
      items.byName.try_emplace(name, HeaderItem{loc, ImportObstacle{reason, loc}});
      if (macro->isObjectLike() && request.mentioned.contains(name) && isSelfContained(*macro, preprocessor))
        wantedMacros.emplace(name, loc);
    }
  }

  void evaluateMacros() {
    constexpr llvm::StringLiteral prefix = "__kernelc_value_of_";
    std::string constants;
    for (const std::string &name : llvm::make_first_range(wantedMacros))
      constants += llvm::formatv("static const __auto_type {0}{1} = ({1});\n", prefix, name);
    FailedLines failed;
    parse(request, constants, failed, [&](clang::CompilerInstance &compiler) {
      const clang::DeclContext &unit = *compiler.getASTContext().getTranslationUnitDecl();
      for (const auto *constant : declarationsIn<clang::VarDecl>(unit)) {
        llvm::StringRef name = constant->getName();
        auto macro = name.consume_front(prefix) ? wantedMacros.find(name.str()) : wantedMacros.end();
        if (macro == wantedMacros.end() ||
            failed.lines.contains(compiler.getSourceManager().getExpansionLineNumber(constant->getLocation())))
          continue;
        if (std::optional<HeaderItem::Meaning> number = numberIn(*constant))
          items.byName[macro->first] = {macro->second, std::move(*number)};
      }
    });
  }

  const HeaderRequest &request;
  DiagnosticEngine &diagnostics;
  HeaderItems items;
  std::map<std::string, SourceLoc> wantedMacros;
};

} // namespace

std::optional<HeaderItems> readHeaders(const HeaderRequest &request, DiagnosticEngine &diagnostics) {
  return request.headers.empty() ? HeaderItems() : Reader(request, diagnostics).run();
}

} // namespace kernelc
