#include "Structure.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_MARKRESIDUALS
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

class ResidualMarker {
public:
  explicit ResidualMarker(array::KernelOp kernel) : grid(kernel.getGrid()), memory(kernel) {
    grid.walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        if (isView(operand.get()) && writes(operand))
          writers[&memory.of(operand.get())].push_back(op);
    });
  }

  void run() {
    SmallVector<Value> values;
    grid.walk([&](Operation *op) {
      if (!canRunAgain(op) && !isInAdjoint(op))
        llvm::copy_if(op->getResults(), std::back_inserter(values), [](Value result) { return !result.use_empty(); });
    });
    for (auto [id, value] : llvm::enumerate(values))
      mark(value, id);
  }

private:
  static bool isInAdjoint(Operation *op) {
    auto custom = op->getParentOfType<CustomOp>();
    return custom && (custom.getAdjoint().isAncestor(op->getParentRegion()) || isInAdjoint(custom));
  }

  static bool isReplayed(Operation *op) {
    auto call = dyn_cast<array::NativeCallOp>(op);
    return call && calleeOf(call).getHasReplay();
  }

  /// Whether the backward pass finds in memory what this op did.
  bool findsSameValues(Operation *op, Value view) {
    ArrayRef<Operation *> all = writers[&memory.of(view)];
    if (isLocal(view))
      return llvm::none_of(all, llvm::IsaPred<array::NativeCallOp>);
    return llvm::all_of(all, [&](Operation *writer) { return isReplayed(writer); }) &&
           (all.empty() || llvm::any_of(all, [&](Operation *writer) { return mayFollow(writer, op); }));
  }

  bool canRunAgain(Operation *op) {
    if (auto call = dyn_cast<array::NativeCallOp>(op)) {
      if (isReplayed(call))
        return !calleeOf(call).getEmptyReplay();
      return !llvm::is_contained(call.getWrites(), true) && llvm::all_of(call.getArguments(), [&](Value argument) {
        return !isView(argument) || findsSameValues(op, argument);
      });
    }
    if (auto whole = dyn_cast<array::WholeViewOpInterface>(op))
      return findsSameValues(op, whole.getView());
    auto access = dyn_cast<array::AccessOpInterface>(op);
    return !access || ((isa<array::LoadOp>(op) || isLocal(access.getView())) && findsSameValues(op, access.getView()));
  }

  void mark(Value value, unsigned id) {
    Operation *op = value.getDefiningOp();
    IndexBuilder builder(op), prologue(grid);
    builder.setInsertionPointAfter(op);
    SmallVector<Value> position, shape;
    auto addAxis = [&](Value index, Value lower, Value upper, bool isUnsigned) {
      auto widen = [&](IndexBuilder &at, Value number) {
        Type wide = at.getI64Type();
        return isUnsigned && number.getType() != wide ? arith::ExtUIOp::create(at, wide, number)
                                                      : at.cast(number, wide);
      };
      moveOutside({lower, upper}, grid);
      Value first = widen(prologue, lower), end = widen(prologue, upper);
      position.push_back(builder.createOrFold<arith::SubIOp>(widen(builder, index), first));
      shape.push_back(prologue.countRange(first, end, isUnsigned));
    };

    bool isUnbounded = false;
    for (Operation *parent = op->getParentOp(); parent != grid; parent = parent->getParentOp()) {
      auto loop = dyn_cast<scf::ForOp>(parent);
      if (loop && areComputableOutside({loop.getLowerBound(), loop.getUpperBound()}, grid))
        addAxis(loop.getInductionVar(), loop.getLowerBound(), loop.getUpperBound(), loop.getUnsignedCmp());
      else
        isUnbounded |= isa<LoopLikeOpInterface>(parent);
    }
    // Grid points come last, so that neighbours record side by side, and a tile's elements after even those.
    for (auto [index, lower, upper] : llvm::zip(grid.getBody()->getArguments(), grid.getLower(), grid.getUpper()))
      addAxis(index, lower, upper, /*isUnsigned=*/false);
    if (auto each = op->getParentOfType<tile::EachOp>())
      for (auto [index, extent] : llvm::zip(each.getBody()->getArguments(), each.getShape()))
        addAxis(index, prologue.constant(0, index.getType()), prologue.constant(extent, index.getType()),
                /*isUnsigned=*/false);
    auto residual = ResidualOp::create(builder, op->getLoc(), value, id, position, shape, isUnbounded);
    value.replaceAllUsesExcept(residual, residual);
  }

  array::GridOp grid;
  MemoryUse memory;
  DenseMap<const MemoryUse::Memory *, SmallVector<Operation *>> writers;
};

void eraseWithUsers(Operation *op) {
  while (!op->use_empty())
    eraseWithUsers(*op->user_begin());
  op->erase();
}

/// The same code without the gradient buffers, which are the last parameters.
void makeRecordKernel(array::KernelOp backward) {
  auto record = cast<array::KernelOp>(OpBuilder(backward).clone(*backward));
  record.setSymName(recordNameOf(backward));
  record->removeAttr(reverseMark);
  record.walk([](InputOp input) { input.replaceAllUsesWith(input.getValue()); });
  Block *body = record.getBody();
  while (isView(body->getArguments().back())) {
    while (!body->getArguments().back().use_empty())
      eraseWithUsers(*body->getArguments().back().user_begin());
    body->eraseArgument(body->getNumArguments() - 1);
  }
}

struct MarkResiduals : impl::MarkResidualsBase<MarkResiduals> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto kernel : getOperation().getOps<array::KernelOp>()) {
      if (kernel->hasAttr(reverseMark)) {
        if (contains<arith::CmpFOp, array::ToIntegerOp, ExtremeOp, math::FloorOp, math::CeilOp, math::RoundEvenOp,
                     math::TruncOp>(kernel))
          for (Operation *pass : {kernel.getOperation(), symbols.lookup(primalNameOf(kernel))})
            if (pass)
              pass->setAttr(array::roundsAlikeMark, UnitAttr::get(&getContext()));
        ResidualMarker(kernel).run();
        makeRecordKernel(kernel);
      }
    }
  }
};

} // namespace
} // namespace kernelc::grad
