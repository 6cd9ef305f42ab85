#include "Replay.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc::array {
namespace {

using Values = SmallVector<Value>;
using Predicate = arith::CmpIPredicate;

class Replayer {
public:
  Replayer(IndexBuilder &builder, GridOp grid, const Scatter &scatter)
      : builder(builder), grid(grid), scatter(scatter), array(scatter.array) {}

  void gatherAt(ValueRange point, bool isInnerRow, Outside outside) {
    OpBuilder::InsertionGuard guard(builder);
    enterIfPresent();
    Values totals(scatter.components.size(), nothing());
    for (const Scatter::Numbers &shift : scatter.shifts) {
      Values shares = outside == Outside::Clamped ? sharesFromNearest(point, shift, isInnerRow)
                                                  : sharesIfInside(point, shift, isInnerRow);
      for (auto [total, share] : llvm::zip(totals, shares))
        total = sum(total, share);
    }
    for (auto [total, component] : llvm::zip(totals, scatter.components)) {
      Values indices(point);
      for (int64_t number : component)
        indices.push_back(builder.constant(number, point.front().getType()));
      AccumulateOp::create(builder, total, array, indices, Sharing::Owned);
    }
  }

  /// One test comes first, so that the points inside the border load nothing.
  void addStraysAt(ValueRange point) {
    OpBuilder::InsertionGuard guard(builder);
    enterIfPresent();
    Value anyStrays = truth(false);
    for (const Scatter::Numbers &shift : scatter.shifts)
      anyStrays = builder.either(strays(shift, point), anyStrays);
    enterIf(anyStrays);
    moveTo(point);
    Values none;
    replay(*grid.getBody(), none, [&](AccumulateOp add, const Scatter::Place &place, Values &) {
      OpBuilder::InsertionGuard inBranch(builder);
      enterIf(strays(place.shift, point));
      builder.clone(*add, copies)->setAttr(machine::rareAddMark, builder.getUnitAttr());
    });
  }

private:
  using AddVisitor = function_ref<void(AccumulateOp, const Scatter::Place &, Values &sums)>;

  /// Adding this zero folds away.
  Value nothing() {
    return arith::ConstantOp::create(builder, builder.getFloatAttr(array.getType().getElementType(), -0.0));
  }
  Value truth(bool holds) { return builder.constant(holds ? 1 : 0, builder.getI1Type()); }
  Value sum(Value a, Value b) { return builder.createOrFold<arith::AddFOp>(a, b); }
  Value onlyIf(Value condition, Value value) {
    return builder.createOrFold<arith::SelectOp>(condition, value, nothing());
  }
  /// It may wrap.
  Value shifted(Value index, int64_t distance) {
    return builder.createOrFold<arith::AddIOp>(index, builder.constant(distance, index.getType()));
  }

  void enterIf(Value condition) { builder.setInsertionPoint(scf::IfOp::create(builder, condition).thenYield()); }
  void enterIfPresent() {
    if (array->hasAttr(optionalMark))
      enterIf(PresentOp::create(builder, builder.getI1Type(), array));
  }

  void moveTo(ValueRange point) {
    copies.clear();
    copies.map(grid.getBody()->getArguments(), point);
  }

  Value compute(Value value) { return cloneSlice(builder, value, grid, copies); }

  /// Whether the shift leads out of the grid. No bound is negative, so these differences do not wrap.
  Value strays(ArrayRef<int64_t> shift, ValueRange point) {
    Value result = truth(false);
    for (auto [index, distance, lower, upper] : llvm::zip(point, shift, grid.getLower(), grid.getUpper())) {
      if (distance != 0)
        result = builder.either(distance < 0 ? builder.compare(Predicate::slt, index, builder.add(lower, -distance))
                                             : builder.compare(Predicate::sge, index, builder.add(upper, -distance)),
                                result);
    }
    return result;
  }

  Values sharesFromNearest(ValueRange point, const Scatter::Numbers &shift, bool isInnerRow) {
    Values neighbour;
    Value exists = truth(true);
    for (auto [index, distance, lower, upper] : llvm::zip(point, shift, grid.getLower(), grid.getUpper())) {
      Value wanted = shifted(index, -distance);
      if (isInnerRow && index != point.back()) {
        neighbour.push_back(wanted);
        continue;
      }
      Value nearest = distance < 0 ? builder.min(wanted, builder.add(upper, -1)) : wanted;
      // A step up by more than one can wrap.
      neighbour.push_back(distance > 0 || distance < -1 ? builder.max(nearest, lower) : nearest);
      exists = builder.both(builder.compare(Predicate::eq, neighbour.back(), wanted), exists);
    }
    return llvm::map_to_vector(sharesOf(neighbour, shift), [&](Value share) { return onlyIf(exists, share); });
  }

  Values sharesIfInside(ValueRange point, const Scatter::Numbers &shift, bool isInnerRow) {
    Values neighbour;
    Scatter::Numbers back;
    for (auto [index, distance] : llvm::zip(point, shift)) {
      neighbour.push_back(shifted(index, -distance));
      back.push_back(isInnerRow && index != point.back() ? 0 : -distance);
    }
    auto none = [&](OpBuilder &, Location) {
      scf::YieldOp::create(builder, Values(scatter.components.size(), nothing()));
    };
    auto all = [&](OpBuilder &, Location) { scf::YieldOp::create(builder, sharesOf(neighbour, shift)); };
    return scf::IfOp::create(builder, strays(back, point), none, all).getResults();
  }

  /// What a neighbour adds at a shift from itself.
  Values sharesOf(ValueRange neighbour, const Scatter::Numbers &shift) {
    moveTo(neighbour);
    Values shares(scatter.components.size(), nothing());
    replay(*grid.getBody(), shares, [&](AccumulateOp add, const Scatter::Place &place, Values &sums) {
      Value &own = sums[std::distance(scatter.components.begin(), scatter.components.find(place.component))];
      if (place.shift == shift)
        own = sum(own, compute(add.getValue()));
    });
    return shares;
  }

  /// Copies all but the writes. Branches pass `sums` out.
  void replay(Block &block, Values &sums, AddVisitor visit) {
    for (Operation &op : block) {
      if (auto test = dyn_cast<PresentOp>(op); test && test.getView() == array.getResult())
        copies.map(test.getResult(), truth(true));
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        replayBranch(branch, sums, visit);
      else if (scatter.places.contains(&op))
        visit(cast<AccumulateOp>(op), scatter.places.lookup(&op), sums);
      else if (!isa<AccumulateOp, StoreOp, scf::YieldOp>(op))
        builder.clone(op, copies);
    }
  }

  void replayBranch(scf::IfOp branch, Values &sums, AddVisitor visit) {
    auto side = [&](Region &region) {
      return [&](OpBuilder &, Location) {
        Values results = sums;
        for (Block &block : region) {
          replay(block, results, visit);
          for (Value result : block.getTerminator()->getOperands())
            results.push_back(compute(result));
        }
        scf::YieldOp::create(builder, results);
      };
    };
    auto copy = scf::IfOp::create(builder, compute(branch.getCondition()), side(branch.getThenRegion()),
                                  side(branch.getElseRegion()));
    copies.map(branch.getResults(), copy.getResults().drop_front(sums.size()));
    sums = copy.getResults().take_front(sums.size());
  }

  IndexBuilder &builder;
  GridOp grid;
  const Scatter &scatter;
  ShapedOp array;
  IRMapping copies;
};

} // namespace

void buildGather(IndexBuilder &builder, GridOp grid, const Scatter &scatter, ValueRange point, bool isInnerRow,
                 Outside outside) {
  Replayer(builder, grid, scatter).gatherAt(point, isInnerRow, outside);
}

void buildStrays(IndexBuilder &builder, GridOp grid, const Scatter &scatter, ValueRange point) {
  Replayer(builder, grid, scatter).addStraysAt(point);
}

} // namespace kernelc::array
