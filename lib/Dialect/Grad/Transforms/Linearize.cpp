#include "Derivatives.h"
#include "Structure.h"
#include "kernelc/Analysis/Ownership.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_LINEARIZE
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

class Linearizer {
public:
  Linearizer(const Activity &activity, TangentBuilder &tangents)
      : activity(activity), tangents(tangents), builder(tangents.builder) {}

  void linearize(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      builder.setLoc(IndexBuilder(op).getLoc());
      builder.setInsertionPointAfter(op);
      if (isControlFlow(op))
        linearizeControlFlow(op);
      else if (auto local = dyn_cast<array::LocalOp>(op); local && activity.isActive(local))
        tangents.setShadow(local, makeShadow(local));
      else if (auto rule = dyn_cast<DifferentiableOpInterface>(op); rule && involved.contains(op))
        rule.linearize(tangents);
    }
  }

  void run() {
    // Rebuilding a branch or a loop replaces its results, which the analysis does not know, so it is asked first.
    activity.getScope()->walk([&](Operation *op) {
      if (activity.involves(op))
        involved.insert(op);
    });
    linearize(activity.getScope()->getRegion(0).front());
  }

private:
  Value makeShadow(array::LocalOp local) {
    Type element = local.getType().getElementType();
    auto type = builder.getType<array::ViewType>(isa<FloatType>(element) ? derivativeType(element) : element,
                                                 local.getType().getRank());
    return array::LocalOp::create(builder, type, local.getShape());
  }

  SmallVector<unsigned> activePositions(ValueRange values) const {
    return llvm::filter_to_vector(llvm::seq<unsigned>(values.size()),
                                  [&](unsigned position) { return activity.isActive(values[position]); });
  }

  void addTangentArguments(Block &block) {
    for (unsigned position : activePositions(block.getArguments())) {
      BlockArgument argument = block.getArgument(position);
      tangents.set(argument, block.addArgument(TangentBuilder::typeFor(argument.getType()), builder.getLoc()));
    }
  }

  /// Appends the tangent of each operand that becomes an active value.
  SmallVector<Value> tangentsPassedBy(Operation *op) {
    builder.setInsertionPoint(op);
    SmallVector<Value> passed;
    for (unsigned position : passedPositions.lookup(op))
      passed.push_back(tangents.orZero(op->getOperand(position)));
    return passed;
  }

  void notePassedPositions(Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (SmallVector<Value, 2> destinations = destinationsOf(operand);
          !destinations.empty() && activity.isActive(destinations.front()))
        passedPositions[op].push_back(operand.getOperandNumber());
  }

  /// Tangents are further operands, block arguments and results, after the op's own.
  void linearizeControlFlow(Operation *op) {
    SmallVector<Block *> blocks;
    for (Region &region : op->getRegions())
      llvm::append_range(blocks, llvm::make_pointer_range(region));
    notePassedPositions(op);
    for (Block *block : blocks)
      notePassedPositions(block->getTerminator());

    OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(), op->getAttrs());
    state.addOperands(tangentsPassedBy(op));
    for (Block *block : blocks) {
      addTangentArguments(*block);
      linearize(*block);
      Operation *terminator = block->getTerminator();
      terminator->insertOperands(terminator->getNumOperands(), tangentsPassedBy(terminator));
    }

    SmallVector<unsigned> activeResults = activePositions(op->getResults());
    for (unsigned position : activeResults)
      state.addTypes(TangentBuilder::typeFor(op->getResult(position).getType()));
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);
    builder.setInsertionPoint(op);
    Operation *wider = builder.create(state);
    for (auto [number, position] : llvm::enumerate(activeResults))
      tangents.set(wider->getResult(position), wider->getResult(op->getNumResults() + number));
    op->replaceAllUsesWith(wider->getResults().take_front(op->getNumResults()));
    // Kept until the end, so that no new value is taken for one that the analysis knows.
    op->remove();
    op->dropAllReferences();
    replaced.emplace_back(op);
  }

  const Activity &activity;
  TangentBuilder &tangents;
  ImplicitLocOpBuilder &builder;
  DenseSet<Operation *> involved;
  DenseMap<Operation *, SmallVector<unsigned>> passedPositions;
  SmallVector<OwningOpRef<Operation *>> replaced;
};

struct Linearize : impl::LinearizeBase<Linearize> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!isDerivative(kernel))
      return;

    Activity activity(kernel);
    TangentBuilder tangents(kernel);
    Ownership ownership(kernel);
    kernel.walk([&](PairOp pair) {
      if (!activity.isActive(pair.getPrimal()))
        return;
      tangents.setShadow(pair.getPrimal(), pair.getShadow());
      for (OpOperand *use : usesThroughViews(pair.getPrimal()))
        if (auto store = dyn_cast<array::StoreOp>(use->getOwner()); store && !ownership.hasOneWriterEach(store))
          tangents.contestedStores.insert(store);
    });
    linearize(activity, tangents);
    kernel.walk([](CustomOp custom) { inlinePrimal(custom); });
  }
};

} // namespace

void linearize(const Activity &activity, TangentBuilder &tangents) { Linearizer(activity, tangents).run(); }

} // namespace kernelc::grad
