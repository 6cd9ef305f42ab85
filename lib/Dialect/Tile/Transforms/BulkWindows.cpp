#include "BulkWindows.h"

#include "Operands.h"
#include "kernelc/Analysis/Alignment.h"

#include <kernelc/abi.h>

using namespace mlir;

namespace kernelc::tile {

constexpr int64_t maxBoxRows = 256;

/// What an index adds to an element's own, which is null for nothing.
static std::optional<Value> offsetOf(Value index, Value own, EachOp each) {
  if (index == own)
    return Value();
  auto sum = index.getDefiningOp<arith::AddIOp>();
  if (!sum || !llvm::is_contained(sum.getOperands(), own))
    return std::nullopt;
  Value offset = sum.getLhs() == own ? sum.getRhs() : sum.getLhs();
  return isDefinedOutside(offset, each) ? std::optional(offset) : std::nullopt;
}

/// Whether a condition fails only where the indices leave the array, or for elements that the window skips.
static bool testsOnlyBounds(Value condition, ValueRange indices, BulkWindow &window) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return testsOnlyBounds(both.getLhs(), indices, window) && testsOnlyBounds(both.getRhs(), indices, window);
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (test && test->hasAttr(skipsFirstMark)) {
    window.skipped.push_back(test.getRhs());
    return true;
  }
  return test && test.getPredicate() == arith::CmpIPredicate::ult &&
         llvm::any_of(llvm::zip(indices, window.array.getExtents()), [&](auto axis) {
           return test.getLhs() == std::get<0>(axis) && isEqualConstantIntOrValue(test.getRhs(), std::get<1>(axis));
         });
}

/// The access is made for every element of the step, unless `test` leaves some out.
static std::optional<BulkWindow> windowOf(array::AccessOpInterface access, scf::IfOp test, EachOp each) {
  auto array = access.getView().getDefiningOp<array::ShapedOp>();
  size_t rank = array ? array.getExtents().size() : 0;
  if (rank < 2 || rank > KC_MAX_TENSOR_MAP_RANK || array.getTexelRank())
    return std::nullopt;

  BulkWindow window{array, access.getIndices().drop_back(2)};
  if ((test && !testsOnlyBounds(test.getCondition(), access.getIndices(), window)) ||
      !llvm::all_of(window.corner, [&](Value index) { return isDefinedOutside(index, each); }))
    return std::nullopt;
  for (auto [index, own] : llvm::zip(access.getIndices().take_back(2), each.getBody()->getArguments())) {
    std::optional<Value> offset = offsetOf(index, own, each);
    if (!offset)
      return std::nullopt;
    window.corner.push_back(*offset);
  }
  Value column = window.corner.back();
  return !column || knownFactor(column) * halfBytes % machine::wideBytes == 0 ? std::optional(window) : std::nullopt;
}

/// The store of a step that has no other effect but loads.
static array::StoreOp findOnlyStore(EachOp each) {
  SmallVector<Operation *> effects;
  each.walk([&](Operation *op) {
    if (!isa<EachOp, scf::IfOp, array::LoadOp>(op) && !isMemoryEffectFree(op))
      effects.push_back(op);
  });
  return effects.size() == 1 ? dyn_cast<array::StoreOp>(effects.front()) : nullptr;
}

static bool isToOwnElement(array::AccessOpInterface access, array::LocalOp tile, EachOp each) {
  return access.getView() == tile.getResult() && isOwnElement(each, tile.getShape(), access.getIndices());
}

static std::optional<BulkWindow> findSource(EachOp each, array::LocalOp tile) {
  array::StoreOp store = findOnlyStore(each);
  if (!store || store->getParentOp() != each || !isToOwnElement(store, tile, each))
    return std::nullopt;
  auto test = store.getValue().getDefiningOp<scf::IfOp>();
  if (test && (test.getNumResults() != 1 || !matchPattern(test.elseYield().getOperand(0), m_PosZeroFloat())))
    return std::nullopt;
  auto load = (test ? test.thenYield().getOperand(0) : Value(store.getValue())).getDefiningOp<array::LoadOp>();
  return load ? windowOf(load, test, each) : std::nullopt;
}

static std::optional<BulkWindow> findTarget(EachOp each, array::LocalOp tile) {
  array::StoreOp store = findOnlyStore(each);
  auto load = store ? store.getValue().getDefiningOp<array::LoadOp>() : nullptr;
  if (!load || !isToOwnElement(load, tile, each))
    return std::nullopt;
  auto test = dyn_cast<scf::IfOp>(store->getParentOp());
  if (test && (store->getBlock() != test.thenBlock() || test->getParentOp() != each))
    return std::nullopt;
  return windowOf(store, test, each);
}

static std::optional<BulkWindow> findInSides(Operation *step, function_ref<std::optional<BulkWindow>(EachOp)> find) {
  if (auto each = dyn_cast<EachOp>(step))
    return find(each);

  // One side is for a window that lies wholly inside the array. If both copy the same, the condition does not matter.
  auto findInSide = [&](Region &side) -> std::optional<BulkWindow> {
    auto steps = llvm::filter_to_vector(llvm::make_pointer_range(side.getOps()),
                                        [](Operation *op) { return !isMemoryEffectFree(op); });
    return steps.size() == 1 ? findInSides(steps.front(), find) : std::nullopt;
  };
  auto branch = dyn_cast<scf::IfOp>(step);
  if (!branch || branch.getNumResults() != 0)
    return std::nullopt;
  std::optional<BulkWindow> inside = findInSide(branch.getThenRegion()), cut = findInSide(branch.getElseRegion());
  return inside && cut && inside->array == cut->array && inside->corner == cut->corner ? cut : std::nullopt;
}

std::optional<BulkWindow> findReadWindow(Operation *step, array::LocalOp tile) {
  return findInSides(step, [&](EachOp each) { return findSource(each, tile); });
}

std::optional<BulkWindow> findWrittenWindow(Operation *step, array::LocalOp tile) {
  return findInSides(step, [&](EachOp each) { return findTarget(each, tile); });
}

machine::BulkMapOp buildTensorMap(TileBuilder &builder, const BulkWindow &window, Value tile, int64_t innerAxes) {
  Operand matrix(tile, /*isTransposed=*/false);
  array::ShapedOp array = window.array;
  return machine::BulkMapOp::create(builder, builder.getI64Type(), builder.addressOf(array), window.corner.size(),
                                    std::min(matrix.rows, maxBoxRows), matrix.panelWidth(), innerAxes);
}

Values buildCorner(TileBuilder &builder, const BulkWindow &window, Operation *scope, IRMapping &copies) {
  return llvm::map_to_vector(window.corner, [&](Value index) {
    return index ? builder.cast(cloneSlice(builder, index, scope, copies), builder.getI32Type()) : builder.index(0);
  });
}

void forEachBox(TileBuilder &builder, Value tile, ValueRange corner, function_ref<void(ValueRange, int64_t)> body) {
  Operand matrix(tile, /*isTransposed=*/false);
  for (int64_t column = 0; column < matrix.columns; column += matrix.panelWidth()) {
    for (int64_t row = 0; row < matrix.rows; row += maxBoxRows) {
      Values box = corner;
      for (auto [index, further] : llvm::zip(MutableArrayRef(box).take_back(2), std::array{row, column}))
        index = builder.createOrFold<arith::AddIOp>(index, builder.index(further));
      body(box, (column * matrix.rows + row * matrix.panelWidth()) * halfBytes);
    }
  }
}

} // namespace kernelc::tile
