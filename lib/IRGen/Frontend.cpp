#include "kernelc/IRGen/Frontend.h"

#include "Emitter.h"
#include "kernelc/Dialect/Grad/IR/GradOps.h"
#include "kernelc/Dialect/HashMap/IR/HashMapOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"
#include "kernelc/Sema/Sema.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc {

std::optional<FrontendResult> runFrontend(const FrontendOptions &options, mlir::MLIRContext &context,
                                          DiagnosticEngine &diagnostics) {
  std::optional<syntax::Program> program =
      syntax::loadProgram(options.path, options.includeDirs, options.defines, diagnostics);
  std::unique_ptr<sema::Module> checked = program ? sema::check(*program, diagnostics) : nullptr;
  if (!checked)
    return std::nullopt;

  context.loadDialect<array::ArrayDialect, grad::GradDialect, hashmap::HashMapDialect, tile::TileDialect,
                      mlir::arith::ArithDialect, mlir::func::FuncDialect, mlir::math::MathDialect,
                      mlir::scf::SCFDialect>();
  mlir::OwningOpRef<mlir::ModuleOp> module = irgen::ModuleEmitter(context, diagnostics).emit(*checked, options.path);
  if (diagnostics.hasErrors())
    return std::nullopt;
  return FrontendResult{std::move(module), sema::describe(*checked), std::move(*program), std::move(checked)};
}

} // namespace kernelc
