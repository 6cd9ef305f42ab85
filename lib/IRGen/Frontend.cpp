#include "kernelc/IRGen/Frontend.h"

#include "Emitter.h"
#include "kernelc/Dialect/Grad/IR/GradOps.h"
#include "kernelc/Dialect/HashMap/IR/HashMapOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"
#include "kernelc/Sema/Sema.h"
#include "kernelc/Toolchain/HeaderReader.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc {

static HeaderRequest requestHeaders(const syntax::Program &program, llvm::ArrayRef<std::string> includeDirs) {
  HeaderRequest request{{}, includeDirs};
  for (const syntax::FoundHeader &header : program.headers)
    request.headers.push_back({header.path, header.spelling, header.loc});
  auto addNames = [&](const syntax::Tree &tree) {
    for (const syntax::Token &token : tree.lexed.tokens)
      if (token.kind == syntax::TokenKind::Identifier)
        request.mentioned.insert(token.text());
    for (const syntax::Item &item : tree.items)
      request.declared.insert(item.name.text);
  };
  for (const std::unique_ptr<syntax::Tree> &tree : program.trees)
    addNames(*tree);
  for (const syntax::Override &override : program.overrides)
    addNames(*override.tree);
  return request;
}

std::optional<FrontendResult> runFrontend(const FrontendOptions &options, mlir::MLIRContext &context,
                                          DiagnosticEngine &diagnostics) {
  std::optional<syntax::Program> program =
      syntax::loadProgram(options.path, options.includeDirs, options.defines, diagnostics);
  std::optional<HeaderItems> headers =
      program ? readHeaders(requestHeaders(*program, options.includeDirs), diagnostics) : std::nullopt;
  std::unique_ptr<sema::Module> checked = headers ? sema::check(*program, *headers, diagnostics) : nullptr;
  if (!checked)
    return std::nullopt;

  context.loadDialect<array::ArrayDialect, grad::GradDialect, hashmap::HashMapDialect, tile::TileDialect,
                      mlir::arith::ArithDialect, mlir::func::FuncDialect, mlir::math::MathDialect,
                      mlir::scf::SCFDialect>();
  mlir::OwningOpRef<mlir::ModuleOp> module = irgen::ModuleEmitter(context, diagnostics).emit(*checked, options.path);
  if (diagnostics.hasErrors())
    return std::nullopt;
  return FrontendResult{std::move(module), sema::describe(*checked), std::move(*program), std::move(*headers),
                        std::move(checked)};
}

} // namespace kernelc
