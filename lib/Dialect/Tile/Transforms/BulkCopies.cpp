#include "BulkCopies.h"

#include "Operands.h"
#include "Placement.h"
#include "kernelc/Analysis/Alignment.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"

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

/// Whether a condition fails only where the load would leave its array.
static bool testsOnlyBounds(Value condition, array::LoadOp load, array::ShapedOp array) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return testsOnlyBounds(both.getLhs(), load, array) && testsOnlyBounds(both.getRhs(), load, array);
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  return test && test.getPredicate() == arith::CmpIPredicate::ult &&
         llvm::any_of(llvm::zip(load.getIndices(), array.getExtents()), [&](auto axis) {
           return test.getLhs() == std::get<0>(axis) && isEqualConstantIntOrValue(test.getRhs(), std::get<1>(axis));
         });
}

static std::optional<BulkWindow> findInStep(EachOp each, array::LocalOp tile) {
  auto stores = llvm::filter_to_vector(tile->getUsers(), [&](Operation *user) { return each->isAncestor(user); });
  auto store = stores.size() == 1 ? dyn_cast<array::StoreOp>(stores.front()) : nullptr;
  if (!store || store->getParentOp() != each || !isOwnElement(each, tile.getShape(), store.getIndices()))
    return std::nullopt;

  auto test = store.getValue().getDefiningOp<scf::IfOp>();
  if (test && (test.getNumResults() != 1 || !matchPattern(test.elseYield().getOperand(0), m_PosZeroFloat())))
    return std::nullopt;
  auto load = (test ? test.thenYield().getOperand(0) : Value(store.getValue())).getDefiningOp<array::LoadOp>();
  auto array = load ? load.getView().getDefiningOp<array::ShapedOp>() : nullptr;
  size_t rank = array ? array.getExtents().size() : 0;
  if (rank < 2 || rank > KC_MAX_TENSOR_MAP_RANK || array.getTexelRank() ||
      (test && !testsOnlyBounds(test.getCondition(), load, array)))
    return std::nullopt;

  BulkWindow window{array, load.getIndices().drop_back(2)};
  if (!llvm::all_of(window.corner, [&](Value index) { return isDefinedOutside(index, each); }))
    return std::nullopt;
  for (auto [index, own] : llvm::zip(load.getIndices().take_back(2), each.getBody()->getArguments())) {
    std::optional<Value> offset = offsetOf(index, own, each);
    if (!offset)
      return std::nullopt;
    window.corner.push_back(*offset);
  }
  Value column = window.corner.back();
  return !column || knownFactor(column) * halfBytes % machine::wideBytes == 0 ? std::optional(window) : std::nullopt;
}

std::optional<BulkWindow> findBulkWindow(Operation *step, array::LocalOp tile) {
  if (auto each = dyn_cast<EachOp>(step))
    return findInStep(each, tile);

  // One side is for a window that lies wholly inside the array. If both copy the same, the condition does not matter.
  auto findInSide = [&](Region &side) -> std::optional<BulkWindow> {
    auto steps = llvm::filter_to_vector(llvm::make_pointer_range(side.getOps()),
                                        [](Operation *op) { return !isMemoryEffectFree(op); });
    return steps.size() == 1 ? findBulkWindow(steps.front(), tile) : std::nullopt;
  };
  auto branch = dyn_cast<scf::IfOp>(step);
  if (!branch)
    return std::nullopt;
  std::optional<BulkWindow> inside = findInSide(branch.getThenRegion()), cut = findInSide(branch.getElseRegion());
  return inside && cut && inside->array == cut->array && inside->corner == cut->corner ? inside : std::nullopt;
}

bool canCopyInBulk(scf::ForOp loop, size_t windows) {
  auto kernel = loop->getParentOfType<array::KernelOp>();
  kernel.walk([&](machine::BulkMapOp) { ++windows; });
  return kernel->hasAttr(machine::hopperMark) && windows <= KC_MAX_TENSOR_MAPS && !contains<array::CheckOp>(loop);
}

BulkCopier::BulkCopier(TileBuilder &builder, scf::ForOp loop, ArrayRef<BulkWindow> windows, ValueRange rings)
    : builder(builder), loop(loop), windows(windows), rings(rings) {
  for (auto [window, ring] : llvm::zip(this->windows, rings)) {
    Operand stage(ring, /*isTransposed=*/false);
    ringAddresses.push_back(addressOf(ring));
    int64_t innerAxes = 0;
    for (auto [axis, index] : llvm::enumerate(window.corner))
      innerAxes |= int64_t(index && !areComputableOutside(index, loop)) << axis;
    maps.push_back(machine::BulkMapOp::create(builder, builder.getI64Type(), addressOf(window.array),
                                              window.corner.size(), std::min(stage.rows, maxBoxRows),
                                              stage.panelWidth(), innerAxes));
  }
  int64_t stages = rings.front().getDefiningOp<array::LocalOp>().getShape().front();
  arrivals = builder.local(builder.getI64Type(), stages);
  builder.named(arrivals, "arrivals");
  int64_t warps = loop->getParentOfType<array::KernelOp>()->getAttrOfType<IntegerAttr>(warpsMark).getInt();
  Value inLaunch = machine::ThreadIndexOp::create(builder, builder.getI32Type(), 0);
  isFirstThread = builder.isZero(builder.both(inLaunch, builder.index(warps * machine::warpSize - 1)));
  warp = machine::WarpInProgramOp::create(builder, builder.getI32Type());
}

void BulkCopier::seekPartner() {
  partner =
      findPartner(builder, loop, llvm::map_to_vector(windows, [](const BulkWindow &window) { return window.corner; }));
}

void BulkCopier::keep(int64_t stages) {
  for (Value ring : rings)
    ring.getDefiningOp()->setAttr(keptRowsMark, builder.getI64IntegerAttr(stages));
  arrivals->setAttr(keptRowsMark, builder.getI64IntegerAttr(arrivals.getShape().front()));
}

void BulkCopier::claimRings() {
  machine::PublishOperandsOp::create(builder);
  machine::BarrierOp::create(builder, /*threads=*/0);
}

void BulkCopier::open(bool meetsPartner) {
  builder.when(isFirstThread,
               [&] { machine::BulkOpenOp::create(builder, addressOf(arrivals), arrivals.getShape().front()); });
  machine::BarrierOp::create(builder, /*threads=*/0);
  if (meetsPartner)
    meetPartner();
}

void BulkCopier::meetPartner() {
  if (partner)
    builder.when(partner->isInStep, [&] { machine::BulkMeetOp::create(builder); });
}

void BulkCopier::fill(Value stage, const IRMapping &trip, bool isRefill) {
  auto side = [&](bool withPartner) {
    if (withPartner && isRefill)
      machine::BulkMeetOp::create(builder);
    startCopies(stage, trip, withPartner ? Copiers::Partners : Copiers::Block);
    return Values();
  };
  if (partner)
    builder.branch(partner->isInStep, [&] { return side(true); }, [&] { return side(false); });
  else
    side(false);
}

void BulkCopier::fillAlone(Value stage, const IRMapping &trip) { startCopies(stage, trip, Copiers::Block); }
void BulkCopier::fillByWarp(Value stage, const IRMapping &trip) { startCopies(stage, trip, Copiers::Warp); }

/// A trip is as slow as its slowest warp, so the warps of the first warpgroup share the work. Bytes may arrive before
/// they are expected.
void BulkCopier::startCopies(Value stage, IRMapping trip, Copiers copiers) {
  auto onWarp = [&](size_t task, function_ref<void()> body) {
    if (copiers == Copiers::Warp)
      return body();
    Value number = builder.index(int64_t(task) % (warpgroupSize / machine::warpSize));
    builder.when(builder.compare(arith::CmpIPredicate::eq, warp, number), body);
  };
  int64_t bytes = 0;
  for (Value ring : rings)
    bytes += llvm::product_of(ring.getDefiningOp<array::LocalOp>().getShape().drop_front()) * halfBytes;
  onWarp(0, [&] { machine::BulkExpectOp::create(builder, addressOf(arrivals), stage, bytes); });

  for (auto [number, window] : llvm::enumerate(windows)) {
    Values corner = llvm::map_to_vector(window.corner, [&](Value index) {
      return index ? builder.cast(cloneSlice(builder, index, loop, trip), builder.getI32Type()) : builder.index(0);
    });
    auto copy = [&](bool isShared) {
      copyBoxes(number, stage, corner, isShared);
      return Values();
    };
    onWarp(number + 1, [&] {
      if (Value shares = copiers == Copiers::Partners ? partner->sharesWindow[number] : nullptr)
        builder.branch(shares, [&] { return copy(true); }, [&] { return copy(false); });
      else
        copy(false);
    });
  }
}

void BulkCopier::copyBoxes(size_t number, Value stage, ValueRange corner, bool isShared) {
  Operand operand(rings[number], /*isTransposed=*/false);
  Value start = builder.multiply(stage, operand.rows * operand.columns * halfBytes);
  int64_t boxes = 0;
  for (int64_t column = 0; column < operand.columns; column += operand.panelWidth()) {
    for (int64_t row = 0; row < operand.rows; row += maxBoxRows) {
      Values box = corner;
      for (auto [index, further] : llvm::zip(MutableArrayRef(box).take_back(2), std::array{row, column}))
        index = builder.createOrFold<arith::AddIOp>(index, builder.index(further));
      Value to = builder.add(start, (column * operand.rows + row * operand.panelWidth()) * halfBytes);
      Value isMine = builder.constant(1, builder.getI1Type());
      if (isShared)
        isMine = builder.compare(arith::CmpIPredicate::eq,
                                 builder.both(builder.add(stage, boxes++ % 2), builder.index(1)), partner->side);
      builder.when(isMine, [&] {
        machine::BulkCopyOp::create(builder, addressOf(arrivals), stage, ringAddresses[number], to, maps[number], box,
                                    isShared);
      });
    }
  }
}

void BulkCopier::await(Value stage, Value lap) {
  machine::BulkAwaitOp::create(builder, addressOf(arrivals), stage, lap);
}

void BulkCopier::close() {
  meetPartner();
  builder.when(isFirstThread,
               [&] { machine::BulkCloseOp::create(builder, addressOf(arrivals), arrivals.getShape().front()); });
  machine::BarrierOp::create(builder, /*threads=*/0);
}

} // namespace kernelc::tile
