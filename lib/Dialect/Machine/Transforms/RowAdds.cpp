#include "RowAdds.h"

#include "RowCuts.h"
#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

/// The start of a row, which may be null, and an index into it.
static std::pair<Value, Value> splitOffset(Value offset) {
  auto sum = offset.getDefiningOp<arith::AddIOp>();
  if (auto index = (sum ? sum.getRhs() : offset).getDefiningOp<WidenOp>())
    return {sum ? sum.getLhs() : Value(), index.getIndex()};
  return {Value(), offset};
}

RowAdds::RowAdds(IndexBuilder &builder, scf::ForOp points, const Uniformity &uniformity, int64_t lanes)
    : builder(builder), points(points), lanes(lanes) {
  // Plain adds stand for shared ones only in arrays that the kernel does nothing else with, so they may be made later.
  AffineForms forms;
  llvm::MapVector<std::tuple<Value, Type, Value>, std::map<Polynomial, Row>> found;
  points.walk([&](AddOp add) {
    if (add.getSharing() != array::Sharing::Owned || !isDefinedOutside(add.getBase(), points) ||
        uniformity.strideOf(add.getOffset()) != 1 ||
        !areComputableOutside(add.getOffset(), points, points.getInductionVar()))
      return;
    auto [start, index] = splitOffset(add.getOffset());
    Polynomial form = forms.formOf(index);
    if (Integer place = form.constantTerm(); place >= INT16_MIN && place <= INT16_MAX)
      found[{add.getBase(), add.getScalarType(), start}][form - place][int64_t(place)].push_back(add);
  });

  for (auto &[key, candidates] : found) {
    for (auto &[form, places] : candidates) {
      int64_t lowest = places.begin()->first;
      if (places.size() < 2 || places.rbegin()->first - lowest > lanes)
        continue;
      Row &row = rows.emplace_back();
      for (auto &[place, adds] : places)
        row[place - lowest] = adds;
    }
  }
}

Value RowAdds::zeros(AddOp add) {
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(add.getScalarType()));
  return vector::BroadcastOp::create(builder, VectorType::get(lanes, zero.getType()), zero);
}

RowAdds::Values RowAdds::nothing() {
  Values values;
  for (Row &row : rows)
    values.append(row.size(), zeros(row[0].front()));
  return values;
}

void RowAdds::collect(LaneMapper &mapper) {
  for (Row &row : rows) {
    for (auto &[shift, adds] : row) {
      auto type = SumType::get(VectorType::get(lanes, adds.front().getScalarType()));
      sums.push_back(builder.named(SumOp::create(builder, type), "addend"));
      for (AddOp add : adds)
        mapper.divert(add, sums.back());
    }
  }
}

RowAdds::Values RowAdds::add(Value first, ValueRange passed) {
  Values current = llvm::map_to_vector(sums, [&](Value sum) -> Value { return TotalOp::create(builder, sum); });
  addShifted(first, passed, current);
  return current;
}

void RowAdds::addShifted(Value first, ValueRange earlier, ValueRange current) {
  size_t next = 0;
  for (Row &row : rows) {
    Value total = current[next++];
    for (int64_t shift : llvm::drop_begin(llvm::make_first_range(row))) {
      auto sources = llvm::to_vector(llvm::seq(lanes - shift, 2 * lanes - shift));
      total = buildSum(builder, total, vector::ShuffleOp::create(builder, earlier[next], current[next], sources));
      ++next;
    }

    // Where no point has added, there may be no element.
    AddOp lowest = row[0].front();
    Value mask;
    if (isa<FloatType>(lowest.getScalarType()))
      mask = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, total, zeros(lowest));
    else
      mask = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, total, zeros(lowest));
    OpBuilder::InsertionGuard guard(builder);
    Value any = vector::ReductionOp::create(builder, vector::CombiningKind::OR, mask);
    builder.setInsertionPoint(scf::IfOp::create(builder, any).thenYield());
    Value offset = computeAt(builder, lowest.getOffset(), points, first);
    Value old = LoadOp::create(builder, total.getType(), lowest.getBase(), offset, mask);
    StoreOp::create(builder, buildSum(builder, old, total), lowest.getBase(), offset, mask);
  }
}

} // namespace kernelc::machine
