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

template <typename Vector>
Vector withLast(Vector vector, typename Vector::value_type last) {
  vector.back() = last;
  return vector;
}

class Replayer {
public:
  Replayer(IndexBuilder &builder, GridOp grid, const Scatter &scatter, Outside outside)
      : builder(builder), grid(grid), scatter(scatter), array(scatter.array), outside(outside) {}

  void gatherAt(ValueRange point, bool isInnerRow) {
    OpBuilder::InsertionGuard guard(builder);
    enterIfPresent();
    Values totals(scatter.components.size(), nothing());
    for (const Scatter::Numbers &shift : scatter.shifts) {
      addTo(totals, outside == Outside::Skipped ? sharesIfInside(point, shift, isInnerRow)
                                                : sharesFromNearest(point, shift, isInnerRow));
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
    for (const auto &[add, place] : scatter.places)
      anyStrays = builder.either(isLeftOver(cast<AccumulateOp>(add), place, point), anyStrays);
    enterIf(anyStrays);
    moveTo(point);
    Values none;
    replay(*grid.getBody(), none, [&](AccumulateOp add, const Scatter::Place &place, Values &) {
      OpBuilder::InsertionGuard inBranch(builder);
      enterIf(isLeftOver(add, place, point));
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
  void addTo(Values &totals, ValueRange shares) {
    for (auto [total, share] : llvm::zip_equal(totals, shares))
      total = sum(total, share);
  }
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

  /// Along the row alone.
  Value leavesRow(Value x, int64_t distance) {
    return strays(withLast(Scatter::Numbers(grid.getLower().size(), 0), distance), Values(grid.getLower().size(), x));
  }

  /// How the gather treats the adds of a shift at the end of a row.
  Scatter::RowEnd rowEndOf(const Scatter::Numbers &shift) const {
    auto first = llvm::find_if(scatter.places, [&](const auto &entry) { return entry.second.shift == shift; });
    return outside == Outside::Folded ? first->second.rowEnd : Scatter::RowEnd::Unknown;
  }

  Value nearest(Value wanted, int64_t distance, Value lower, Value upper) {
    Value below = distance < 0 ? builder.min(wanted, builder.add(upper, -1)) : wanted;
    // A step up by more than one can wrap.
    return distance > 0 || distance < -1 ? builder.max(below, lower) : below;
  }

  /// The point of a periodic row from which a step of `distance` leads to `x`. It is in the row, however short.
  Value wrappedNeighbour(Value x, int64_t distance) {
    Value lower = grid.getLower().back(), upper = grid.getUpper().back(), wanted = shifted(x, -distance);
    Value other = distance > 0 ? builder.add(upper, -1) : lower;
    if (std::abs(distance) > 1) {
      Value length = distance > 0 ? builder.subtract(upper, lower) : builder.subtract(lower, upper);
      other = builder.max(builder.min(arith::AddIOp::create(builder, wanted, length), builder.add(upper, -1)), lower);
    }
    auto choice = arith::SelectOp::create(builder, leavesRow(x, -distance), other, wanted);
    choice->setAttr(wrappedNeighbourMark, builder.getUnitAttr());
    return choice;
  }

  Value targetInRow(AccumulateOp add, ValueRange point) {
    IRMapping indices;
    indices.map(grid.getBody()->getArguments(), point);
    return cloneSlice(builder, add.getIndices()[point.size() - 1], grid, indices);
  }

  /// Whether no gather collects this add of a point.
  Value isLeftOver(AccumulateOp add, const Scatter::Place &place, ValueRange point) {
    Scatter::RowEnd rowEnd = rowEndOf(place.shift);
    if (rowEnd == Scatter::RowEnd::Unknown)
      return strays(place.shift, point);
    Value target = targetInRow(add, point);
    Value source = rowEnd == Scatter::RowEnd::Wrapped ? wrappedNeighbour(target, place.shift.back()) : target;
    Value isMissed = builder.compare(Predicate::ne, source, point.back());
    isMissed = builder.either(builder.compare(Predicate::slt, target, grid.getLower().back()), isMissed);
    isMissed = builder.either(builder.compare(Predicate::sge, target, grid.getUpper().back()), isMissed);
    return builder.either(strays(withLast(place.shift, 0), point),
                          builder.both(leavesRow(point.back(), place.shift.back()), isMissed));
  }

  Values sharesFromNearest(ValueRange point, const Scatter::Numbers &shift, bool isInnerRow) {
    Values neighbour;
    Value exists = truth(true), rowExists;
    for (auto [index, distance, lower, upper] : llvm::zip(point, shift, grid.getLower(), grid.getUpper())) {
      Value wanted = shifted(index, -distance);
      bool isInside = isInnerRow && index != point.back();
      neighbour.push_back(isInside ? wanted : nearest(wanted, distance, lower, upper));
      rowExists = std::exchange(exists, builder.both(builder.compare(Predicate::eq, neighbour.back(), wanted), exists));
    }
    auto sharesIf = [&](Value condition, Value x, Value target = nullptr) {
      return llvm::map_to_vector(sharesOf(withLast(neighbour, x), shift, target),
                                 [&](Value share) { return onlyIf(condition, share); });
    };
    Value x = point.back();
    if (rowEndOf(shift) == Scatter::RowEnd::Wrapped)
      return sharesIf(rowExists, wrappedNeighbour(x, shift.back()), x);
    Values shares = sharesIf(exists, neighbour.back());
    if (rowEndOf(shift) == Scatter::RowEnd::Clamped)
      addTo(shares, sharesIf(rowExists, x, x));
    return shares;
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

  /// What a neighbour adds at a shift from itself, and with a `target` only to that place in the row.
  Values sharesOf(ValueRange neighbour, const Scatter::Numbers &shift, Value target = nullptr) {
    moveTo(neighbour);
    Values shares(scatter.components.size(), nothing());
    replay(*grid.getBody(), shares, [&](AccumulateOp add, const Scatter::Place &place, Values &sums) {
      Value &own = sums[std::distance(scatter.components.begin(), scatter.components.find(place.component))];
      if (place.shift != shift)
        return;
      Value share = compute(add.getValue());
      own =
          sum(own, target ? onlyIf(builder.compare(Predicate::eq, targetInRow(add, neighbour), target), share) : share);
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
  Outside outside;
  IRMapping copies;
};

} // namespace

void buildGather(IndexBuilder &builder, GridOp grid, const Scatter &scatter, ValueRange point, bool isInnerRow,
                 Outside outside) {
  Replayer(builder, grid, scatter, outside).gatherAt(point, isInnerRow);
}

void buildStrays(IndexBuilder &builder, GridOp grid, const Scatter &scatter, ValueRange point, Outside outside) {
  Replayer(builder, grid, scatter, outside).addStraysAt(point);
}

} // namespace kernelc::array
