#include "BulkCopies.h"

#include "Operands.h"
#include "ProgramThreads.h"
#include "kernelc/Analysis/Size.h"

#include <kernelc/abi.h>

using namespace mlir;

namespace kernelc::tile {

bool canCopyInBulk(scf::ForOp loop, size_t windows) {
  auto kernel = loop->getParentOfType<array::KernelOp>();
  kernel.walk([&](machine::BulkMapOp) { ++windows; });
  return kernel->hasAttr(machine::hopperMark) && windows <= KC_MAX_TENSOR_MAPS && !contains<array::CheckOp>(loop);
}

BulkCopier::BulkCopier(TileBuilder &builder, scf::ForOp loop, ArrayRef<BulkWindow> windows, ValueRange rings)
    : builder(builder), loop(loop), windows(windows), rings(rings) {
  for (auto [window, ring] : llvm::zip(this->windows, rings)) {
    ringAddresses.push_back(builder.addressOf(ring));
    int64_t innerAxes = 0;
    for (auto [axis, index] : llvm::enumerate(window.corner))
      innerAxes |= int64_t(index && !areComputableOutside(index, loop)) << axis;
    Operand matrix(ring, /*isTransposed=*/false);
    fillings.push_back({buildTensorMap(builder, window, ring, innerAxes),
                        {builder.index(matrix.rows), builder.index(matrix.columns)}});
  }
  int64_t stages = rings.front().getDefiningOp<array::LocalOp>().getShape().front();
  arrivals = builder.local(builder.getI64Type(), stages);
  builder.named(arrivals, "arrivals");
  int64_t warps = loop->getParentOfType<array::KernelOp>()->getAttrOfType<IntegerAttr>(warpsMark).getInt();
  isFirstThread = builder.isZero(buildThreadInProgram(builder, warps * machine::warpSize));
  warp = machine::WarpInProgramOp::create(builder, builder.getI32Type());
}

void BulkCopier::seekPartner() {
  partner =
      findPartner(builder, loop, llvm::map_to_vector(windows, [](const BulkWindow &window) { return window.corner; }));
}

void BulkCopier::seekShortBoxes() {
  for (auto [window, filling] : llvm::zip(windows, fillings))
    if (canCopyInBulk(loop, 1))
      filling = shortenBoxes(builder, loop, window, filling);
}

void BulkCopier::clearRests() {
  for (auto [ring, filling] : llvm::zip(rings, fillings))
    clearRest(builder, ring, filling);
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

void BulkCopier::open() {
  builder.when(isFirstThread,
               [&] { machine::BulkOpenOp::create(builder, builder.addressOf(arrivals), arrivals.getShape().front()); });
  machine::BarrierOp::create(builder, /*threads=*/0);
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
  Value bytes = builder.index(0);
  for (const Filling &filling : fillings)
    bytes = builder.add(builder.multiply(builder.multiply(filling.sides[0], filling.sides[1]), halfBytes), bytes);
  onWarp(0, [&] { machine::BulkExpectOp::create(builder, builder.addressOf(arrivals), stage, bytes); });

  for (auto [number, window] : llvm::enumerate(windows)) {
    Values corner = buildCorner(builder, window, loop, trip);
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
  forEachBox(builder, rings[number], corner, [&](ValueRange box, int64_t bytes) {
    Value to = builder.add(start, bytes), isMine = builder.constant(1, builder.getI1Type());
    if (isShared)
      isMine = builder.compare(arith::CmpIPredicate::eq,
                               builder.both(builder.add(stage, boxes++ % 2), builder.index(1)), partner->side);
    builder.when(isMine, [&] {
      machine::BulkCopyOp::create(builder, builder.addressOf(arrivals), stage, ringAddresses[number], to,
                                  fillings[number].map, box, isShared);
    });
  });
}

int64_t BulkCopier::addArrival() {
  int64_t number = arrivals.getShape().front();
  arrivals.setShape(number + 1);
  return number;
}

void BulkCopier::await(Value stage, Value lap) {
  machine::BulkAwaitOp::create(builder, builder.addressOf(arrivals), stage, lap);
}

void BulkCopier::rewind(Value first, int64_t stages, Value fills) {
  machine::BulkRewindOp::create(builder, builder.addressOf(arrivals), first, fills, stages);
}

void BulkCopier::close() {
  meetPartner();
  builder.when(isFirstThread, [&] {
    machine::BulkCloseOp::create(builder, builder.addressOf(arrivals), arrivals.getShape().front());
  });
  machine::BarrierOp::create(builder, /*threads=*/0);
}

} // namespace kernelc::tile
