// The gradient of an all-pairs loop sums several registers across their lanes in every trip, each by a ladder of
// shuffles. Interleaving the registers first lets up to four of them go down one ladder.

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_JOINLANESUMS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// The floats among which one cheap instruction shuffles.
constexpr int64_t quad = 4;

/// The sums of one vector, of which an add has two: with atomics and without.
struct Sum {
  Value vector;
  SmallVector<vector::ReductionOp> ops;
  /// The first op's ancestor in the loop's body.
  Operation *statement;

  /// The condition without which none of them is needed, or null.
  Value guard() const {
    auto branch = dyn_cast<scf::IfOp>(statement);
    auto isGuarded = [&](Operation *op) { return branch.getThenRegion().isAncestor(op->getParentRegion()); };
    return branch && llvm::all_of(ops, isGuarded) ? branch.getCondition() : nullptr;
  }
};

int64_t lanesOf(Value vector) { return cast<VectorType>(vector.getType()).getNumElements(); }

/// Adds the lanes of `a` and `b` that `source` gives for each lane to those `distance` further on.
Value addShuffled(IndexBuilder &builder, Value a, Value b, int64_t lanes, int64_t distance,
                  function_ref<int64_t(int64_t)> source) {
  auto shuffle = [&](int64_t shift) -> Value {
    return vector::ShuffleOp::create(
        builder, a, b, llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) { return source(lane) + shift; }));
  };
  Value low = shuffle(0);
  return arith::AddFOp::create(builder, low, shuffle(distance));
}

Value foldTo(IndexBuilder &builder, Value vector, int64_t lanes) {
  for (int64_t half = lanesOf(vector) / 2; half >= lanes; half /= 2)
    vector = addShuffled(builder, vector, vector, half, half, std::identity());
  return vector;
}

/// Even lanes get parts of the sum of `a`, and odd ones of `b`.
Value interleave(IndexBuilder &builder, Value a, Value b) {
  int64_t lanes = lanesOf(a);
  return addShuffled(builder, a, b, lanes, quad / 2,
                     [&](int64_t lane) { return lane % 2 * lanes + lane / quad * quad + lane % quad / 2; });
}

/// Lane k of the result is the sum of vector k.
Value sumEach(IndexBuilder &builder, ArrayRef<Sum> sums, int64_t registerLanes) {
  auto vectors = llvm::map_to_vector(sums, [&](const Sum &sum) { return foldTo(builder, sum.vector, registerLanes); });
  if (vectors.size() == 2)
    return foldTo(builder, interleave(builder, vectors[0], vectors[1]), 2);
  Value even = interleave(builder, vectors[0], vectors[2]);
  return foldTo(builder, interleave(builder, even, interleave(builder, vectors[1], vectors.back())), quad);
}

/// The first sum's guard decides for all. Where it fails, those under another guard go their own way.
void join(ArrayRef<Sum> sums, int64_t registerBits) {
  IndexBuilder builder(sums.front().statement);
  Type scalar = getElementTypeOrSelf(sums.front().vector);
  int64_t registerLanes = std::max(registerBits / scalar.getIntOrFloatBitWidth(), quad);
  Value guard = sums.front().guard();
  auto choose = [&](function_ref<Value()> joined, function_ref<Value()> otherwise) {
    return builder.branch(
                      guard, [&] { return SmallVector{joined()}; }, [&] { return SmallVector{otherwise()}; })
        .front();
  };
  auto sumAll = [&] { return sumEach(builder, sums, registerLanes); };
  auto zeros = [&]() -> Value {
    Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(scalar));
    return vector::BroadcastOp::create(builder, VectorType::get(llvm::PowerOf2Ceil(sums.size()), scalar), zero);
  };
  Value totals = builder.named(guard ? choose(sumAll, zeros) : sumAll(), "totals");

  for (auto [lane, sum] : llvm::enumerate(sums)) {
    bool isCovered = !guard || sum.guard() == guard;
    for (vector::ReductionOp op : sum.ops) {
      builder.setInsertionPoint(op);
      auto extract = [&]() -> Value {
        return vector::ExtractOp::create(builder, totals, OpFoldResult(arith::ConstantIndexOp::create(builder, lane)));
      };
      op.replaceAllUsesWith(isCovered ? extract() : choose(extract, [&] { return builder.clone(*op)->getResult(0); }));
      op.erase();
    }
  }
}

SmallVector<vector::ReductionOp> floatSumsOfTrip(scf::ForOp loop) {
  SmallVector<vector::ReductionOp> ops;
  loop.walk([&](vector::ReductionOp op) {
    if (op.getKind() == vector::CombiningKind::ADD && isa<Float32Type, Float64Type>(op.getType()) &&
        op->getParentOfType<LoopLikeOpInterface>() == loop &&
        areComputableOutside(op.getVector(), loop.getBody()->findAncestorOpInBlock(*op)))
      ops.push_back(op);
  });
  return ops;
}

SmallVector<Sum> findSums(scf::ForOp loop) {
  SmallVector<vector::ReductionOp> ops = floatSumsOfTrip(loop);
  if (ops.size() < 2)
    return {};
  // Each has cleared the idle lanes by itself.
  for (vector::ReductionOp op : ops)
    moveOutside(op.getVector(), loop.getBody()->findAncestorOpInBlock(*op));
  IRRewriter rewriter(loop);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, loop);

  llvm::MapVector<Value, Sum> sums;
  for (vector::ReductionOp op : floatSumsOfTrip(loop))
    sums.try_emplace(op.getVector(), Sum{op.getVector(), {}, loop.getBody()->findAncestorOpInBlock(*op)})
        .first->second.ops.push_back(op);
  return llvm::to_vector(llvm::make_second_range(sums));
}

struct JoinLaneSums : impl::JoinLaneSumsBase<JoinLaneSums> {
  using JoinLaneSumsBase::JoinLaneSumsBase;

  void runOnOperation() override {
    getOperation().walk([&](scf::ForOp loop) {
      SmallVector<Sum> sums = findSums(loop);
      for (ArrayRef<Sum> rest = sums; !rest.empty();) {
        const Sum &first = rest.front();
        ArrayRef<Sum> group = rest.take_front(quad).take_while([&](const Sum &sum) {
          return sum.vector.getType() == first.vector.getType() && computeBefore(sum.vector, first.statement);
        });
        bool pays = group.size() > 1 && group[1].guard() == first.guard();
        if (pays)
          join(group, registerBits);
        rest = rest.drop_front(pays ? group.size() : 1);
      }
    });
  }
};

} // namespace
} // namespace kernelc::machine
