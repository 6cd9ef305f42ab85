#include "BlockFeatures.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/Regex.h"

namespace kernelc {
namespace {

class FeatureFinder {
public:
  explicit FeatureFinder(const SnippetFiles &files) : files(files) {}

  /// The position is that of the innermost use in the user's own code.
  std::optional<SnippetMessage> find(const clang::Stmt *stmt) {
    if (!stmt)
      return std::nullopt;
    std::optional<SnippetMessage> found = findHere(*stmt);
    for (const clang::Stmt *child : stmt->children())
      found = found ? found : find(child);
    if (found && found->position.file.empty())
      found->position = files.userPosition(stmt->getBeginLoc()).value_or(SourcePosition());
    return found;
  }

private:
  std::optional<SnippetMessage> findHere(const clang::Stmt &stmt) {
    static const llvm::Regex instruction(R"((^|[^[:alnum:]_.])(bar|barrier|shfl)\.)");
    if (const auto *declarations = llvm::dyn_cast<clang::DeclStmt>(&stmt))
      return llvm::any_of(declarations->decls(), isShared) ? feature("'__shared__'") : std::nullopt;
    if (const auto *assembly = llvm::dyn_cast<clang::GCCAsmStmt>(&stmt))
      return instruction.match(assembly->getAsmString()) ? feature("a barrier or shuffle") : std::nullopt;
    if (const auto *reference = llvm::dyn_cast<clang::DeclRefExpr>(&stmt))
      return findIn(*reference->getDecl());
    if (const auto *member = llvm::dyn_cast<clang::MemberExpr>(&stmt))
      return findIn(*member->getMemberDecl());
    if (const auto *construction = llvm::dyn_cast<clang::CXXConstructExpr>(&stmt))
      return findIn(*construction->getConstructor());
    return std::nullopt;
  }

  std::optional<SnippetMessage> findIn(const clang::ValueDecl &used) {
    static const llvm::Regex intrinsic("^__(syncthreads|syncwarp|shfl|barrier_sync|nvvm_bar|nvvm_shfl)");
    if (isShared(&used))
      return feature("'__shared__'");
    if (used.getIdentifier() && intrinsic.match(used.getName()))
      return feature("'" + used.getName() + "'");
    const auto *function = llvm::dyn_cast<clang::FunctionDecl>(&used);
    return function && visited.insert(function).second ? find(function->getBody()) : std::nullopt;
  }

  static bool isShared(const clang::Decl *declaration) { return declaration->hasAttr<clang::CUDASharedAttr>(); }
  static std::optional<SnippetMessage> feature(const llvm::Twine &what) { return SnippetMessage{{}, what.str()}; }

  const SnippetFiles &files;
  llvm::DenseSet<const clang::FunctionDecl *> visited;
};

void visitScope(const clang::DeclContext &scope, const SnippetFiles &files, SnippetReport &report) {
  for (const clang::Decl *declaration : scope.decls()) {
    if (files.snippetOf(declaration->getLocation()))
      continue;
    if (const auto *inner = llvm::dyn_cast<clang::NamespaceDecl>(declaration))
      visitScope(*inner, files, report);
    const auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (!function || !function->doesThisDeclarationHaveABody() || !function->getBody())
      continue;
    // A snippet is the last block of the generated function around it.
    const clang::Stmt *last = nullptr;
    for (const clang::Stmt *stmt : function->getBody()->children())
      last = stmt;
    const auto *block = llvm::dyn_cast_or_null<clang::CompoundStmt>(last);
    std::optional<size_t> snippet =
        block && !block->body_empty() ? files.snippetOf(block->body_front()->getBeginLoc()) : std::nullopt;
    if (std::optional<SnippetMessage> found = snippet ? FeatureFinder(files).find(block) : std::nullopt)
      report.blockFeatures[*snippet] = *found;
  }
}

} // namespace

void findBlockFeatures(clang::ASTContext &context, const SnippetFiles &files, SnippetReport &report) {
  visitScope(*context.getTranslationUnitDecl(), files, report);
}

} // namespace kernelc
