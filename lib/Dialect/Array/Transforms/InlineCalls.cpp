#include "kernelc/Dialect/Array/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_INLINECALLS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxOps = 1'000'000;
constexpr int64_t maxNesting = 1000;

/// Of code with all its calls inlined.
struct Bulk {
  int64_t ops = 0;
  int64_t nesting = 0;
};

class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  LogicalResult inlineInto(KernelOp kernel) {
    Bulk bulk = measure(kernel);
    if (bulk.ops > maxOps)
      return emitError(kernel.getLoc()) << "kernel '" << kernel.getUserName() << "' has more than " << maxOps
                                        << " operations once its functions are inlined";
    if (bulk.nesting > maxNesting)
      return emitError(kernel.getLoc()) << "kernel '" << kernel.getUserName() << "' nests branches and loops more than "
                                        << maxNesting << " deep once its functions are inlined";

    kernel.walk([&](func::CallOp call) { pending.push_back(call); });
    while (!pending.empty())
      inlineCall(pending.pop_back_val());
    return success();
  }

private:
  func::FuncOp calleeOf(func::CallOp call) { return symbols.lookup<func::FuncOp>(call.getCallee()); }

  /// Measures before anything is copied, since a few functions that each call the next twice can fill all memory.
  Bulk measure(Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op)) {
      func::FuncOp callee = calleeOf(call);
      if (!functionBulks.contains(callee)) {
        Bulk bulk = measure(callee);
        functionBulks[callee] = {bulk.ops, bulk.nesting - 1};
      }
      return functionBulks[callee];
    }
    Bulk total{1, 0};
    for (Region &region : op->getRegions()) {
      for (Operation &nested : region.getOps()) {
        Bulk part = measure(&nested);
        total = {std::min(total.ops + part.ops, maxOps + 1), std::max(total.nesting, part.nesting + 1)};
      }
    }
    return total;
  }

  void inlineCall(func::CallOp call) {
    Block &body = calleeOf(call).front();
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(body.getArguments(), call.getOperands());
    for (Operation &op : body.without_terminator()) {
      builder.clone(op, mapping)->walk([&](Operation *copy) {
        if (!isa<UnknownLoc>(call.getLoc()))
          copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
        if (auto nested = dyn_cast<func::CallOp>(copy))
          pending.push_back(nested);
      });
    }
    for (auto [result, returned] : llvm::zip(call.getResults(), body.getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  }

  SymbolTable symbols;
  DenseMap<Operation *, Bulk> functionBulks;
  SmallVector<func::CallOp> pending;
};

struct InlineCalls : impl::InlineCallsBase<InlineCalls> {
  void runOnOperation() override {
    Inliner inliner(getOperation());
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(inliner.inlineInto(kernel)))
        return signalPassFailure();
    for (func::FuncOp function : llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      function.erase();
  }
};

} // namespace
} // namespace kernelc::array
