// The checks that need all functions at once.

#include "Checker.h"

namespace kernelc::sema {
namespace {

/// A function together with all that it calls.
struct Totals {
  bool isComplete = false;
  int64_t depth = 0;
  int64_t operations = 0;
  /// Its own, and those of its most demanding callee.
  int64_t localBytes = 0;
  bool usesTiles = false;
};

class CallGraphChecker {
public:
  explicit CallGraphChecker(DiagnosticEngine &diagnostics) : diagnostics(diagnostics) {}

  /// `callers` is how deep the walk is. After an error, the totals that it was about start from zero again.
  Totals visit(const Function &function, DerivativeOrder order, int64_t callers) {
    std::pair key(&function, order.count);
    auto [entry, isNew] = known.try_emplace(key);
    if (!isNew)
      return entry->second;
    Totals totals{true, 0, function.operations, ownLocalBytes(function), function.firstTile.has_value()};
    int64_t ownBytes = totals.localBytes;
    auto addCall = [&](const Function::CallSite &call, DerivativeOrder calleeOrder) {
      Totals callee = visitCallee(call, calleeOrder, callers);
      totals.usesTiles |= callee.usesTiles;
      totals.depth = std::max(totals.depth, callee.depth + 1);
      totals.operations = std::min(totals.operations + callee.operations * call.count, limits::operations + 1);
      if (ownBytes + callee.localBytes > limits::localArrayBytes)
        diagnostics.emit(call.loc, diag::LocalArraysTooLarge, ownBytes + callee.localBytes, limits::localArrayBytes);
      else
        totals.localBytes = std::max(totals.localBytes, ownBytes + callee.localBytes);
    };
    for (const Function::CallSite &call : function.calls)
      addCall(call, order.inGradient(call.gradientOrder));
    if (function.adjoint && order.usesAdjoints())
      addCall({function.adjoint, function.adjoint->loc, 1, 0}, order.inAdjoint());
    refuseTiles(function.elementCalls, order, "it cannot be applied to their elements");
    return known[key] = totals;
  }

  /// The callees have been visited.
  void refuseTiles(llvm::ArrayRef<Function::CallSite> calls, DerivativeOrder order, llvm::StringRef consequence) {
    for (const Function::CallSite &call : calls)
      if (known.lookup({call.callee, order.inGradient(call.gradientOrder).count}).usesTiles)
        diagnostics.emit(call.loc, diag::CalleeUsesTiles, call.callee->name, consequence);
  }

private:
  Totals visitCallee(const Function::CallSite &call, DerivativeOrder order, int64_t callers) {
    Totals callee =
        callers < limits::callDepth ? visit(*call.callee, order, callers + 1) : Totals{true, limits::callDepth};
    if (!callee.isComplete)
      diagnostics.emit(call.loc, diag::Recursion, call.callee->name);
    if (callee.depth < limits::callDepth)
      return callee;
    if (!std::exchange(isTooDeep, true))
      diagnostics.emit(call.loc, diag::CallsTooDeep, limits::callDepth);
    return {};
  }

  int64_t ownLocalBytes(const Function &function) {
    int64_t bytes = 0;
    for (const Function::Local &local : function.localArrays) {
      bytes += local.bytes;
      if (bytes > limits::localArrayBytes) {
        diagnostics.emit(local.loc, diag::LocalArraysTooLarge, bytes, limits::localArrayBytes);
        return 0;
      }
    }
    return bytes;
  }

  DiagnosticEngine &diagnostics;
  llvm::DenseMap<std::pair<const Function *, unsigned>, Totals> known;
  bool isTooDeep = false;
};

} // namespace

void checkCallGraph(const Module &module, DiagnosticEngine &diagnostics) {
  CallGraphChecker checker(diagnostics);
  int64_t operations = 0;
  for (const Kernel &kernel : module.kernels) {
    operations += checker.visit(kernel, {}, 0).operations;
    if (!kernel.attributes.isTiled && kernel.firstTile)
      diagnostics.emit(*kernel.firstTile, diag::NeedsTileKernel, "tiles");
    else if (!kernel.attributes.isTiled)
      checker.refuseTiles(kernel.calls, {}, "only a 'tile kernel' can call it");
    if (operations > limits::operations && !diagnostics.hasErrors())
      diagnostics.emit(kernel.loc, diag::ProgramTooLarge, limits::operations);
  }
  for (const Function &function : module.functions)
    checker.visit(function, {}, 0);
}

} // namespace kernelc::sema
