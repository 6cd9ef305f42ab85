#include "ChosenLoads.h"

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

/// As many as a clamp at both ends has. More would take as long as the gather.
constexpr int maxChoices = 2;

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
  ChosenLoad(LoadOp load, const Uniformity &uniformity) : load(load), uniformity(uniformity), index(load.getOffset()) {}

  bool match() {
    while (!isChoice(index.getDefiningOp())) {
      Operation *op = index.getDefiningOp();
      bool scales = isa_and_nonnull<arith::MulIOp>(op) && op->getOperand(1).getDefiningOp<arith::ConstantOp>();
      if (!scales && !isa_and_nonnull<arith::AddIOp, WidenOp>(op))
        return false;
      auto varying = llvm::filter_to_vector(op->getOperands(), [&](Value part) { return !uniformity.isUniform(part); });
      if (varying.size() != 1)
        return false;
      towardsOffset.insert(towardsOffset.begin(), op);
      index = varying.front();
    }
    int budget = maxChoices;
    return isChosenAmongRuns(index, budget);
  }

  Value build() {
    IndexBuilder builder(load);
    return buildAt(builder, index);
  }

private:
  bool isChosenAmongRuns(Value value, int &budget) {
    if (std::optional<int64_t> stride = uniformity.strideOf(value))
      return std::abs(*stride) <= 1;
    Operation *op = value.getDefiningOp();
    return isChoice(op) && budget-- > 0 &&
           llvm::all_of(alternativesOf(op), [&](Value alternative) { return isChosenAmongRuns(alternative, budget); });
  }

  Value buildAt(IndexBuilder &builder, Value alternative) {
    if (!uniformity.isVarying(alternative)) {
      IRMapping copies;
      copies.map(index, alternative);
      for (Operation *op : towardsOffset)
        builder.clone(*op, copies);
      return builder.clone(*load, copies)->getResult(0);
    }
    Operation *choice = alternative.getDefiningOp();
    auto side = [&](unsigned number) { return SmallVector{buildAt(builder, alternativesOf(choice)[number])}; };
    return builder.branch(buildTakesFirst(builder, choice), [&] { return side(0); }, [&] { return side(1); }).front();
  }

  LoadOp load;
  const Uniformity &uniformity;
  Value index;
  /// The arithmetic that makes the offset of the index.
  SmallVector<Operation *> towardsOffset;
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
