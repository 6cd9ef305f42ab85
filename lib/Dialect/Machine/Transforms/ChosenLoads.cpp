#include "ChosenLoads.h"

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

/// As many as `mod(x - 1, w)` leads through. More would take as long as the gather.
constexpr int maxChoices = 3;

bool isChoice(Operation *op) { return isa_and_nonnull<arith::SelectOp, arith::MinSIOp, arith::MaxSIOp>(op); }

OperandRange alternativesOf(Operation *choice) { return choice->getOperands().take_back(2); }

Value buildTakesFirst(IndexBuilder &builder, Operation *choice) {
  if (auto select = dyn_cast<arith::SelectOp>(choice))
    return select.getCondition();
  auto order = isa<arith::MinSIOp>(choice) ? arith::CmpIPredicate::sle : arith::CmpIPredicate::sge;
  return builder.compare(order, choice->getOperand(0), choice->getOperand(1));
}

class ChosenLoad {
public:
  ChosenLoad(LoadOp load, const Uniformity &uniformity) : load(load), uniformity(uniformity) {}

  bool match() {
    int budget = maxChoices;
    return isChosenAmongRuns(load.getOffset(), budget);
  }

  Value build() {
    IndexBuilder builder(load);
    return buildAt(builder, load.getOffset(), {});
  }

private:
  /// The operands through which a value goes into the offset, from the offset down.
  using Path = SmallVector<OpOperand *>;

  /// Follows arithmetic that keeps a run a run down to a choice, or gives null.
  Operation *findChoice(Value value, Path &path) {
    while (!isChoice(value.getDefiningOp())) {
      Operation *op = value.getDefiningOp();
      bool scales = isa_and_nonnull<arith::MulIOp>(op) && op->getOperand(1).getDefiningOp<arith::ConstantOp>();
      if (!scales && !isa_and_nonnull<arith::AddIOp, WidenOp>(op))
        return nullptr;
      auto varying = llvm::filter_to_vector(llvm::make_pointer_range(op->getOpOperands()),
                                            [&](OpOperand *part) { return !uniformity.isUniform(part->get()); });
      if (varying.size() != 1)
        return nullptr;
      path.push_back(varying.front());
      value = varying.front()->get();
    }
    return value.getDefiningOp();
  }

  bool isChosenAmongRuns(Value value, int &budget) {
    if (std::optional<int64_t> stride = uniformity.strideOf(value))
      return std::abs(*stride) <= 1;
    Path path;
    Operation *choice = findChoice(value, path);
    return choice && budget-- > 0 && llvm::all_of(alternativesOf(choice), [&](Value alternative) {
             return isChosenAmongRuns(alternative, budget);
           });
  }

  Value buildAt(IndexBuilder &builder, Value value, Path path) {
    if (!uniformity.isVarying(value)) {
      for (OpOperand *step : llvm::reverse(path)) {
        Operation *copy = builder.clone(*step->getOwner());
        copy->setOperand(step->getOperandNumber(), value);
        value = copy->getResult(0);
      }
      auto copy = cast<LoadOp>(builder.clone(*load));
      copy.getOffsetMutable().assign(value);
      return copy;
    }
    Operation *choice = findChoice(value, path);
    auto side = [&](unsigned number) { return SmallVector{buildAt(builder, alternativesOf(choice)[number], path)}; };
    return builder.branch(buildTakesFirst(builder, choice), [&] { return side(0); }, [&] { return side(1); }).front();
  }

  LoadOp load;
  const Uniformity &uniformity;
};

} // namespace

void branchOverChosenLoads(scf::ForOp points) {
  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  // Replaced only at the end, since one load may decide the index of another, and the analysis knows no new value.
  SmallVector<std::pair<LoadOp, Value>> replacements;
  points.walk([&](LoadOp load) {
    ChosenLoad chosen(load, uniformity);
    if (isForRowEnds(load) && uniformity.isUniform(load.getBase()) && uniformity.isVarying(load.getOffset()) &&
        chosen.match())
      replacements.emplace_back(load, chosen.build());
  });
  for (auto [load, value] : replacements) {
    load.replaceAllUsesWith(value);
    load.erase();
  }
}

} // namespace kernelc::machine
