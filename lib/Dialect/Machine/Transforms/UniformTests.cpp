#include "UniformTests.h"

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

constexpr size_t maxDoubledOps = 16;

struct Separation {
  scf::IfOp branch;
  bool isConjunction;
  Value uniform, varying;
};

std::optional<Separation> findSeparation(scf::IfOp branch, const Uniformity &uniformity) {
  Operation *logic = branch.getCondition().getDefiningOp();
  if (!isa_and_nonnull<arith::AndIOp, arith::OrIOp>(logic))
    return std::nullopt;
  bool isConjunction = isa<arith::AndIOp>(logic);
  Region &doubled = isConjunction ? branch.getElseRegion() : branch.getThenRegion();
  if (llvm::range_size(doubled.getOps()) > maxDoubledOps ||
      llvm::any_of(doubled.getOps(), [](Operation &op) { return op.getNumRegions() != 0; }))
    return std::nullopt;

  SmallVector<Value> uniform, varying;
  for (Value term : splitIntoTerms(branch.getCondition(), isConjunction, uniformity))
    (uniformity.isUniform(term) ? uniform : varying).push_back(term);
  if (uniform.empty() || varying.empty())
    return std::nullopt;

  IndexBuilder builder(branch);
  auto join = [&](ArrayRef<Value> parts) {
    return llvm::accumulate(parts.drop_front(), parts.front(), [&](Value a, Value b) {
      return isConjunction ? builder.both(a, b) : builder.either(a, b);
    });
  };
  return Separation{branch, isConjunction, join(uniform), join(varying)};
}

void separate(Separation separation) {
  auto [branch, isConjunction, uniform, varying] = separation;
  IndexBuilder builder(branch);
  Region &decided = isConjunction ? branch.getElseRegion() : branch.getThenRegion();
  auto outer = scf::IfOp::create(builder, branch.getResultTypes(), uniform, /*addThenBlock=*/false,
                                 /*addElseBlock=*/false);
  IRMapping copies;
  decided.cloneInto(isConjunction ? &outer.getElseRegion() : &outer.getThenRegion(), copies);
  Block *undecided = builder.createBlock(isConjunction ? &outer.getThenRegion() : &outer.getElseRegion());
  branch.replaceAllUsesWith(outer);
  branch->moveBefore(undecided, undecided->end());
  branch.getConditionMutable().assign(varying);
  scf::YieldOp::create(builder, branch.getResults());
}

} // namespace

void separateUniformTests(scf::ForOp points) {
  Uniformity uniformity(cast<BlockArgument>(points.getInductionVar()));
  SmallVector<Separation> separations;
  points.walk([&](scf::IfOp branch) {
    if (std::optional<Separation> separation = findSeparation(branch, uniformity))
      separations.push_back(*separation);
  });
  // A term may be the result of an earlier branch, so it has to be in use before that branch is replaced.
  llvm::for_each(llvm::reverse(separations), separate);
}

} // namespace kernelc::machine
