#include "RowAdds.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace kernelc::machine {

RowAdds::RowAdds(IndexBuilder &builder, scf::ForOp points, const Uniformity &uniformity, int64_t lanes)
    : builder(builder), points(points), lanes(lanes) {
  // Plain adds stand for shared ones only in arrays that the kernel does nothing else with, so they may be made later.
  rows = findRows(points, uniformity, [](AccessOpInterface access) {
    auto add = dyn_cast<AddOp>(*access);
    return add && add.getSharing() == array::Sharing::Owned;
  });
  llvm::erase_if(rows, [&](const RowAccesses &row) { return row.size() < 2 || row.rbegin()->first > lanes; });
}

Value RowAdds::zeros(AccessOpInterface add) {
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(add.getScalarType()));
  return vector::BroadcastOp::create(builder, VectorType::get(lanes, zero.getType()), zero);
}

RowAdds::Values RowAdds::nothing() {
  Values values;
  for (RowAccesses &row : rows)
    values.append(row.size(), zeros(lowestOf(row)));
  return values;
}

void RowAdds::collect(LaneMapper &mapper) {
  for (RowAccesses &row : rows) {
    for (auto &[shift, adds] : row) {
      auto type = SumType::get(VectorType::get(lanes, adds.front().getScalarType()));
      sums.push_back(builder.named(SumOp::create(builder, type), "addend"));
      for (Operation *add : adds)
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
  for (RowAccesses &row : rows) {
    Value total = current[next++];
    for (int64_t shift : llvm::drop_begin(llvm::make_first_range(row))) {
      auto sources = llvm::to_vector(llvm::seq(lanes - shift, 2 * lanes - shift));
      total = buildSum(builder, total, vector::ShuffleOp::create(builder, earlier[next], current[next], sources));
      ++next;
    }

    // Where no point has added, there may be no element.
    AccessOpInterface lowest = lowestOf(row);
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
