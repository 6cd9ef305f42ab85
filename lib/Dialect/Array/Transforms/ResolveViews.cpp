#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/Views.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_RESOLVEVIEWS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

constexpr int64_t maxSplits = 100'000;

bool isView(Value value) { return isa<ViewType>(value.getType()); }

/// Rebuilds the views that a branch yields after the branch, which yields the scalars that they are made from instead.
class ViewExporter {
public:
  explicit ViewExporter(scf::IfOp branch) : branch(branch), builder(branch) {}

  void run() {
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
      for (Value view : llvm::make_filter_range(yield.getOperands(), isView))
        collect(view);
    scf::IfOp wider = widenBranch();

    builder.setInsertionPointAfter(wider);
    IRMapping mapping;
    mapping.map(scalars.getArrayRef(), wider.getResults().take_back(scalars.size()));
    for (Operation *op : viewOps)
      builder.clone(*op, mapping);
    for (auto [number, result] : llvm::enumerate(branch.getResults())) {
      Value replacement = wider.getResult(number);
      if (isView(result))
        replacement = arith::SelectOp::create(builder, wider.getLoc(), wider.getCondition(),
                                              mapping.lookupOrDefault(wider.thenYield().getOperand(number)),
                                              mapping.lookupOrDefault(wider.elseYield().getOperand(number)));
      result.replaceAllUsesWith(replacement);
    }
    branch.erase();
  }

private:
  void collect(Value value) {
    Operation *op = value.getDefiningOp();
    if (isDefinedOutside(value, branch) || viewOps.contains(op))
      return;
    if (!isView(value)) {
      scalars.insert(value);
    } else if (isa<LocalOp>(op)) {
      op->moveBefore(branch);
    } else {
      for (Value operand : op->getOperands())
        collect(operand);
      viewOps.insert(op);
    }
  }

  scf::IfOp widenBranch() {
    SmallVector<Type> types(branch.getResultTypes());
    llvm::append_range(types, ValueRange(scalars.getArrayRef()).getTypes());
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()}) {
      for (Value scalar : scalars) {
        bool isHere = scalar.getParentBlock() == yield->getBlock();
        yield.getResultsMutable().append(isHere ? scalar : buildInteger(builder, yield.getLoc(), 0, scalar.getType()));
      }
    }
    auto wider = scf::IfOp::create(builder, branch.getLoc(), types, branch.getCondition());
    wider.getThenRegion().takeBody(branch.getThenRegion());
    wider.getElseRegion().takeBody(branch.getElseRegion());
    return wider;
  }

  scf::IfOp branch;
  OpBuilder builder;
  SetVector<Value> scalars;
  SetVector<Operation *> viewOps;
};

/// Clones the picks, slices and fields that lead from a view's root to the view, onto another root.
Value deriveLike(OpBuilder &builder, Value view, Value newRoot) {
  if (rootOf(view) == view)
    return newRoot;
  Value source = deriveLike(builder, view.getDefiningOp()->getOperand(0), newRoot);
  Operation *copy = builder.clone(*view.getDefiningOp());
  copy->setOperand(0, source);
  return copy->getResult(0);
}

arith::SelectOp choiceBehind(Value value) {
  return isView(value) ? rootOf(value).getDefiningOp<arith::SelectOp>() : nullptr;
}

/// Replaces the use of a choice between two arrays by a branch with a copy of its op for each, and returns those.
SmallVector<Operation *> splitChoice(OpOperand &use, arith::SelectOp choice) {
  Operation *op = use.getOwner();
  OpBuilder builder(op);
  SmallVector<Operation *> copies;
  auto side = [&](Value root) {
    return [&, root](OpBuilder &inner, Location loc) {
      Value view = deriveLike(inner, use.get(), root);
      Operation *copy = copies.emplace_back(inner.clone(*op));
      copy->setOperand(use.getOperandNumber(), view);
      scf::YieldOp::create(inner, loc, copy->getResults());
    };
  };
  op->replaceAllUsesWith(scf::IfOp::create(builder, op->getLoc(), choice.getCondition(), side(choice.getTrueValue()),
                                           side(choice.getFalseValue())));
  op->erase();
  return copies;
}

void nameRoot(AccessOpInterface access) {
  OpBuilder builder(access);
  Element element = buildElement(builder, access.getLoc(), access.getView(), access.getIndices());
  Value view = element.root;
  if (FieldOp field = element.field) {
    auto type = builder.getType<ViewType>(field.getType().getElementType(), element.indices.size());
    view = FieldOp::create(builder, field.getLoc(), type, view, field.getOffset(), field.getShape());
  }
  access.getViewMutable().set(view);
  access.getIndicesMutable().assign(element.indices);
}

struct ResolveViews : impl::ResolveViewsBase<ResolveViews> {
  void runOnOperation() override {
    getOperation().walk([](scf::IfOp branch) {
      if (llvm::any_of(branch.getResults(), isView))
        ViewExporter(branch).run();
    });
    if (failed(resolveUses()))
      signalPassFailure();
  }

  LogicalResult resolveUses() {
    SmallVector<Operation *> pending;
    getOperation().walk([&](Operation *op) {
      if (isa<AccessOpInterface, AddressOfOp, NativeCallOp, SampleOp, WholeViewOpInterface>(op))
        pending.push_back(op);
    });
    for (int64_t splits = 0; !pending.empty();) {
      Operation *op = pending.pop_back_val();
      auto *use = llvm::find_if(op->getOpOperands(), [](OpOperand &operand) { return choiceBehind(operand.get()); });
      if (use != op->getOpOperands().end()) {
        arith::SelectOp choice = choiceBehind(use->get());
        if (++splits > maxSplits)
          return emitError(choice.getLoc())
                 << "more than " << maxSplits << " accesses come from choices between arrays";
        pending.append(splitChoice(*use, choice));
      } else if (auto access = dyn_cast<AccessOpInterface>(op)) {
        nameRoot(access);
      } else if (isa<AddressOfOp>(op) && rootOf(op->getOperand(0)).getDefiningOp<LocalOp>()) {
        return emitError(op->getLoc(), "a local array has no address");
      }
    }
    return success();
  }
};

} // namespace
} // namespace kernelc::array
