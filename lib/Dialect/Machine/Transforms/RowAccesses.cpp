#include "RowAccesses.h"

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

/// The search for an access's row is linear.
constexpr size_t maxRows = 64;
constexpr int maxDepth = 8;

struct Row {
  Value base;
  Type scalar;
  /// An offset is `start`, if there is one, plus an index. That is `index` plus a constant.
  Value start;
  Polynomial index;
  RowAccesses accesses = {};
};

std::pair<Value, Value> splitOffset(Value offset) {
  auto sum = offset.getDefiningOp<arith::AddIOp>();
  if (auto index = (sum ? sum.getRhs() : offset).getDefiningOp<WidenOp>())
    return {sum ? sum.getLhs() : Value(), index.getIndex()};
  return {Value(), offset};
}

/// The sides of a branch each have their own copy of the arithmetic.
bool areEqual(Value a, Value b, int depth = 0) {
  if (a == b || !a || !b)
    return a == b;
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  return depth < maxDepth && isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp, WidenOp>(first) && second &&
         first->getName() == second->getName() &&
         llvm::equal(
             first->getOperands(), second->getOperands(), [&](Value x, Value y) { return areEqual(x, y, depth + 1); });
}

} // namespace

bool haveEqualPlaces(AccessOpInterface a, AccessOpInterface b) {
  return a.getBase() == b.getBase() && a.getScalarType() == b.getScalarType() && areEqual(a.getOffset(), b.getOffset());
}

bool isInOwnColumn(AccessOpInterface access, scf::ForOp points) {
  return splitOffset(access.getOffset()).second == points.getInductionVar();
}

bool isOnlyStoredTo(Value base) {
  return isArgument(base) && !escapes(base) &&
         llvm::all_of(base.getUsers(), llvm::IsaPred<StoreOp, LanesStoreOp, AddressOp, PrefetchOp>);
}

SmallVector<RowAccesses> findRows(scf::ForOp points, const Uniformity &uniformity,
                                  function_ref<bool(AccessOpInterface)> isWanted) {
  AffineForms forms;
  std::vector<Row> rows;
  points.walk([&](AccessOpInterface access) {
    if (!isWanted(access) || !isDefinedOutside(access.getBase(), points) ||
        uniformity.strideOf(access.getOffset()) != 1 ||
        !areComputableOutside(access.getOffset(), points, points.getInductionVar()))
      return;
    auto [start, index] = splitOffset(access.getOffset());
    Integer place = forms.formOf(index).constantTerm();
    if (place < INT16_MIN || place > INT16_MAX || rows.size() == maxRows)
      return;
    Row own{access.getBase(), access.getScalarType(), start, forms.formOf(index) - place};
    auto found = llvm::find_if(rows, [&](const Row &row) {
      return row.base == own.base && row.scalar == own.scalar && row.index == own.index &&
             areEqual(row.start, own.start);
    });
    (found == rows.end() ? rows.emplace_back(own) : *found).accesses[int64_t(place)].push_back(access);
  });

  return llvm::map_to_vector(rows, [](const Row &row) {
    RowAccesses shifted;
    for (const auto &[place, accesses] : row.accesses)
      shifted[place - row.accesses.begin()->first] = accesses;
    return shifted;
  });
}

Value computeAt(IndexBuilder &builder, Value value, scf::ForOp points, Value point) {
  return cloneSliceAt(builder, value, points, points.getInductionVar(), point);
}

} // namespace kernelc::machine
