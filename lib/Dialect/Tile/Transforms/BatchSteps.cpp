#include "BatchSteps.h"

#include "Updates.h"
#include "kernelc/Analysis/Size.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

/// Copies values of the old steps into a new one, as far as they are needed, for one element of one grid point.
class StepCopier {
public:
  StepCopier(TileBuilder &builder, const SharedGathers &kernel, Value element)
      : builder(builder), kernel(kernel), element(element) {}

  void map(Value original, Value copy) { copies.map(original, copy); }

  Value copyOf(Value value) {
    if (Value copy = copies.lookupOrNull(value))
      return copy;
    Operation *op = value.getDefiningOp();
    bool isOfStep = isa<EachOp>(value.getParentBlock()->getParentOp());
    if (!op || (!isOfStep && !kernel.varying.contains(value)))
      return isOfStep ? element : value;
    if (auto load = dyn_cast<array::LoadOp>(op); load && kernel.constantTiles.contains(load.getView()))
      return copyOf(kernel.constantTiles.lookup(load.getView()));
    copy(op);
    return copies.lookup(value);
  }

  Operation *copy(Operation *op) {
    for (Value operand : op->getOperands())
      copies.map(operand, copyOf(operand));
    return builder.clone(*op, copies);
  }

private:
  TileBuilder &builder;
  const SharedGathers &kernel;
  Value element;
  IRMapping copies;
};

Value localLike(TileBuilder &builder, Value tile, int64_t slots) {
  Value local = builder.local(elementOf(tile), {slots, BatchLayout::rowsInGroup});
  local.setLoc(tile.getLoc());
  return local;
}

/// With `take`, this moves a value from one layout to another through a buffer.
void give(TileBuilder &builder, Value value, Value buffer, ValueRange place, const BatchLayout &giver) {
  array::StoreOp::create(builder, value, buffer, ValueRange{giver.withGaps(builder, place[0]), place[1]});
}

Value take(TileBuilder &builder, Value buffer, ValueRange place, const BatchLayout &giver, const BatchLayout &taker) {
  Value slot = giver.slotOf(builder, taker.positionOf(builder, place[0]));
  return array::LoadOp::create(builder, buffer, ValueRange{giver.withGaps(builder, slot), place[1]});
}

} // namespace

void BatchSteps::rebuild(array::LocalOp local) {
  TileBuilder builder(local);
  if (!kernel.constantTiles.contains(local))
    tiles[local] = localLike(builder, local, layout.slots());
}

void BatchSteps::rebuild(EachOp each) {
  Tiles sources;
  for (auto load : each.getOps<array::LoadOp>())
    if (isGather(load))
      sources[load.getView()] = shareOut(load.getView(), each);
  // The end of the checks is then the barrier between the copies and the gathers.
  checkFirst(each);
  sources.empty() && gainsFromRowOrder(each) ? rebuildAlongRows(each) : rebuildInPlace(each, sources);
}

/// A tile that is only copied on, as one is to the next trip of a loop, shares the registers of the copy.
int64_t BatchSteps::countTilesInRegisters() const {
  auto isComputedWith = [](Operation *access) {
    return !llvm::all_of(access->getUsers(), llvm::IsaPred<array::StoreOp>);
  };
  return llvm::count_if(tiles.values(), [&](Value tile) { return llvm::any_of(tile.getUsers(), isComputedWith); });
}

/// Checks would stand between the loads that are to become one.
void BatchSteps::checkFirst(EachOp each) {
  if (!contains<array::CheckOp>(each))
    return;
  TileBuilder builder(each);
  forEachPlace(builder, [&](ValueRange place) {
    StepCopier copier(builder, kernel, layout.positionOf(builder, place[0]).element);
    Value isRepeat = builder.compare(arith::CmpIPredicate::ne, place[1], builder.index(0));
    for (auto check : each.getOps<array::CheckOp>()) {
      Value holds = builder.either(copier.copyOf(check.getCondition()), isRepeat);
      cast<array::CheckOp>(copier.copy(check)).getConditionMutable().assign(holds);
    }
  });
}

bool BatchSteps::gainsFromRowOrder(EachOp each) const {
  auto isToRow = [&](array::AccessOpInterface access) {
    auto varies = [&](Value index) { return kernel.varying.contains(index); };
    return !programLocalOf(access.getView()) && llvm::any_of(access.getIndices(), varies) &&
           !llvm::all_of(access.getIndices(), [&](Value index) { return isDefinedOutside(index, each); });
  };
  return layout.scattersRows() && llvm::any_of(each.getOps<array::AccessOpInterface>(), isToRow);
}

void BatchSteps::rebuildInPlace(EachOp each, const Tiles &sources) {
  TileBuilder builder(each);
  forEachPlace(builder, [&](ValueRange place) {
    Tiles held;
    for (auto load : each.getOps<array::LoadOp>())
      if (Value tile = tiles.lookup(load.getView()); tile && !isGather(load))
        held[load.getView()] = array::LoadOp::create(builder, load.getLoc(), tile, place);
    copyStep(builder, each, layout.positionOf(builder, place[0]), place[1], held, sources);
    for (auto store : each.getOps<array::StoreOp>())
      if (Value tile = tiles.lookup(store.getView()))
        array::StoreOp::create(builder, held[store.getView()], tile, place);
  });
}

void BatchSteps::rebuildAlongRows(EachOp each) {
  BatchLayout inRows = layout.alongRows();
  TileBuilder builder(each);
  Tiles inputs, outputs;
  for (auto access : each.getOps<array::AccessOpInterface>()) {
    Value tile = access.getView();
    if (!tiles.contains(tile) || outputs.contains(tile))
      continue;
    if (isa<array::StoreOp>(access))
      outputs[tile] = localLike(builder, tile, inRows.slotsWithGaps());
    else if (!inputs.contains(tile))
      inputs[tile] = localLike(builder, tile, layout.slotsWithGaps());
  }
  forEachPlace(builder, [&](ValueRange place) {
    for (auto [tile, buffer] : inputs)
      give(builder, array::LoadOp::create(builder, tiles[tile], place), buffer, place, layout);
  });
  forEachPlace(builder, [&](ValueRange place) {
    Tiles held;
    for (auto [tile, buffer] : inputs)
      held[tile] = take(builder, buffer, place, layout, inRows);
    copyStep(builder, each, inRows.positionOf(builder, place[0]), place[1], held, Tiles());
    for (auto [tile, buffer] : outputs)
      give(builder, held[tile], buffer, place, inRows);
  });
  forEachPlace(builder, [&](ValueRange place) {
    for (auto [tile, buffer] : outputs)
      array::StoreOp::create(builder, take(builder, buffer, place, inRows, layout), tiles[tile], place);
  });
}

void BatchSteps::copyStep(TileBuilder &builder, EachOp each, BatchLayout::Position position, Value inGroup, Tiles &held,
                          const Tiles &sources) {
  StepCopier copier(builder, kernel, position.element);
  Value firstOfGroup = builder.add(firstPoint, builder.cast(position.group, point.getType()));
  copier.map(point, builder.add(firstOfGroup, builder.cast(builder.multiply(inGroup, layout.groups), point.getType())));
  for (auto access : each.getOps<array::AccessOpInterface>()) {
    Value tile = access.getView();
    auto load = dyn_cast<array::LoadOp>(*access);
    if (!tiles.contains(tile)) {
      if (!load && !kernel.constantTiles.contains(tile))
        copier.copy(access);
    } else if (!load) {
      held[tile] = copier.copyOf(cast<array::StoreOp>(access).getValue());
    } else if (isGather(load)) {
      Value index = builder.cast(copier.copyOf(load.getIndices().front()), builder.getI32Type());
      Values from = {layout.slotOf(builder, {position.group, index}), inGroup};
      copier.map(load, array::LoadOp::create(builder, load.getLoc(), sources.lookup(tile), from));
    } else {
      copier.map(load, held[tile]);
    }
  }
}

Value BatchSteps::shareOut(Value tile, Operation *step) {
  auto staysWithin = [&](Operation *scope) {
    return !isa<array::GridOp>(scope) && isDefinedOutside(tile, scope) && !isWrittenIn(tile, scope);
  };
  while (staysWithin(step->getParentOp()))
    step = step->getParentOp();
  Value &shared = sharedCopies[{tile, step}];
  if (shared)
    return shared;
  TileBuilder builder(step);
  shared = localLike(builder, tile, layout.slots());
  forEachPlace(builder, [&](ValueRange place) {
    array::StoreOp::create(builder, array::LoadOp::create(builder, tiles[tile], place), shared, place);
  });
  return shared;
}

void BatchSteps::forEachPlace(TileBuilder &builder, function_ref<void(ValueRange)> body) const {
  builder.forEach({layout.slots(), BatchLayout::rowsInGroup}, body);
}

} // namespace kernelc::tile
