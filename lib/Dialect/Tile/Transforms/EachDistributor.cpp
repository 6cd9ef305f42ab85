#include "EachDistributor.h"

#include "EdgeCopies.h"
#include "Replicas.h"
#include "Updates.h"
#include "WiderPieces.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

/// A larger step is a loop over its registers, which then live in local memory.
constexpr int64_t maxUnrolledSize = 6000;
constexpr int32_t loadsInFlight = 8;
constexpr int64_t registersInTurn = 48;

/// An update whose index lacks some axes of the `tile.each`.
struct PartialReduction {
  array::AtomicKind kind;
  Value view;
  Values indices;
  SmallVector<unsigned> axes;
  /// One for each register of the layout without those axes.
  Value partials;
  /// Of a column in registers; null if the update is of shared memory.
  Value registers;
  /// Whether nothing else in the step touches the tile.
  bool isAlone = false;
};

class EachDistributor {
public:
  EachDistributor(EachOp each, const Program &program)
      : each(each), program(program), layout(program.layoutOf(each.getShape())), builder(each) {}

  void run(Value onlyIf) {
    prepare(/*isForAll=*/!onlyIf);
    Operation *start = each->getPrevNode();
    emitElements(onlyIf);
    storeLast(start);
    for (const PartialReduction &reduction : reductions)
      finish(reduction);
    each.erase();
  }

  void runAfter(EachDistributor &&leader) {
    leader.prepare(/*isForAll=*/true);
    prepare(/*isForAll=*/true);
    leader.builder.setInsertionPoint(each);
    for (int64_t first = 0, count = layout.registerCount(); first < count; first += registersInTurn)
      for (EachDistributor *step : {&leader, this})
        step->emitUnrolled(first, std::min(first + registersInTurn, count));
    leader.each.erase();
    each.erase();
  }

private:
  void prepare(bool isForAll) {
    each.walk([&](Operation *op) {
      if (std::optional<Update> update = Update::match(op); update && !canCollide(update->access))
        makePlain(*update);
    });
    SmallVector<array::AccessOpInterface> accesses;
    each.walk([&](array::AccessOpInterface access) {
      accesses.push_back(access);
      ++accessesTo[program.placement.of(access.getView())];
    });
    auto toRegisters =
        llvm::map_to_vector(accesses, [&](auto access) { return program.placement.isToRegisters(access); });
    // A step from memory to memory is free to take the layout with the widest accesses.
    touchesRegisters = llvm::is_contained(toRegisters, true);
    if (!touchesRegisters)
      layout = LinearLayout::blocked(each.getShape(), program.threads,
                                     each->hasAttr(narrowCopyMark) ? 1 : program.neighbours);
    isCopied = program.placement.warpgroups.isColumn(each.getShape()) &&
               llvm::any_of(llvm::zip(accesses, toRegisters),
                            [](auto entry) { return std::get<1>(entry) && !isa<array::LoadOp>(std::get<0>(entry)); });
    if (isForAll && WiderPieces::suit(each, program))
      layout = wider.emplace(builder, program, layout).getLayout();
    registerNumber = each.getBody()->addArgument(builder.getI32Type(), builder.getLoc());
    for (auto [access, isToRegisters] : llvm::zip(accesses, toRegisters)) {
      std::optional<Update> update = Update::match(access);
      if (isToRegisters && !(update && isToColumn(access)))
        redirectToRegisters(access);
      else if (update && (program.placement.of(access.getView()) || isReplica(access.getView())))
        reduceInRegisters(*update, isToRegisters);
      else if (isCopied && isa<array::StoreOp>(access))
        leaveToFirstCopy(access);
    }
  }

  /// False if it is to shared memory, where each element of the step has a place of its own and touches no other.
  bool canCollide(array::AccessOpInterface access) {
    const Place *place = program.placement.of(access.getView());
    if (!place || place->isInRegisters() || !isDefinedOutside(access.getView(), each))
      return true;
    auto visit = [&](array::AccessOpInterface other) {
      auto keepsApart = [&](BlockArgument index) {
        return each.getShape()[index.getArgNumber()] == 1 ||
               llvm::is_contained(llvm::zip(access.getIndices(), other.getIndices()), std::tuple(index, index));
      };
      return WalkResult(
          success(program.placement.of(other.getView()) != place ||
                  (other.getView() == access.getView() && llvm::all_of(each.getBody()->getArguments(), keepsApart))));
    };
    return each.walk(visit).wasInterrupted();
  }

  /// Of an access to registers: whether it is to a column of the sums that this step is over.
  bool isToColumn(array::AccessOpInterface access) {
    return ArrayRef(program.placement.of(access.getView())->spreadShape) != each.getShape();
  }

  Value areClear(TileBuilder &at, int64_t threadBits) const {
    return at.isZero(at.both(program.thread, at.index(threadBits)));
  }

  void leaveToFirstCopy(Operation *store) {
    TileBuilder at(store);
    store->moveBefore(scf::IfOp::create(at, areClear(at, rowLanes)).thenYield());
  }

  void redirectToRegisters(array::AccessOpInterface access) {
    TileBuilder at(access);
    Value tile = access.getView(), registers = program.registers.at(tile);
    if (wider && !WiderPieces::isWider(tile))
      registers = wider->standIn(registers);
    Values indices(access.getIndices().drop_back(layout.shape.size()));
    indices.push_back(isToColumn(access) ? layout.registerWithout(at, registerNumber, 1) : registerNumber);
    if (isa<array::LoadOp>(access)) {
      access.getViewMutable().set(registers);
      access.getIndicesMutable().assign(indices);
      return;
    }

    std::optional<Update> update = Update::match(access);
    Value value = update ? combine(at, update->kind, array::LoadOp::create(at, registers, indices), update->value)
                         : cast<array::StoreOp>(access).getValue();
    array::StoreOp::create(at, value, registers, indices);
    if (program.placement.of(tile)->sharedBytes > 0) {
      auto store = array::StoreOp::create(at, value, tile, access.getIndices());
      if (isCopied)
        leaveToFirstCopy(store);
    }
    access.erase();
  }

  /// Any other update of shared memory is atomic.
  void reduceInRegisters(Update update, bool isToRegisters) {
    array::AccessOpInterface access = update.access;
    if (auto add = dyn_cast<array::AccumulateOp>(*access))
      add.setSharing(array::Sharing::Unknown);
    PartialReduction reduction{update.kind, access.getView(), access.getIndices(), {}, nullptr, nullptr};
    if (isToRegisters) {
      reduction.registers = program.registers.at(reduction.view);
      reduction.indices.back() = builder.index(0);
    }
    ValueRange own = each.getBody()->getArguments().drop_back();
    for (auto [axis, index] : llvm::enumerate(own))
      if (layout.shape[axis] > 1 && !llvm::is_contained(reduction.indices, index))
        reduction.axes.push_back(axis);
    auto isKnownAfterwards = [&](Value index) {
      return isDefinedOutside(index, each) || llvm::is_contained(own, index);
    };
    if (reduction.axes.empty() || !llvm::all_of(reduction.indices, isKnownAfterwards) ||
        !isDefinedOutside(reduction.view, each))
      return;

    reduction.isAlone = accessesTo.lookup(program.placement.of(reduction.view)) == 1;
    Type type = update.value.getType();
    int64_t count = layout.without(reduction.axes).registerCount();
    reduction.partials = builder.named(builder.local(type, count), "partials");
    forEachRegister(count, count, [&](Value number) {
      array::StoreOp::create(builder, builder.neutral(update.kind, type), reduction.partials, number);
    });
    TileBuilder at(access);
    updatePlainly(at, update.kind, update.value, reduction.partials,
                  layout.registerWithout(at, registerNumber, reduction.axes));
    access.erase();
    reductions.push_back(std::move(reduction));
  }

  void forEachRegister(int64_t count, int64_t unrolledSize, function_ref<void(Value)> body) {
    if (unrolledSize > maxUnrolledSize)
      builder.repeatRolled(count, body);
    else
      for (int64_t number = 0; number < count; ++number)
        body(builder.index(number));
  }

  void emitElements(Value onlyIf) {
    OpBuilder::InsertionGuard guard(builder);
    if (contains<array::CheckOp>(each))
      builder.createBlock(&machine::TogetherOp::create(builder, program.threads).getRegion());
    if (onlyIf)
      builder.setInsertionPoint(scf::IfOp::create(builder, onlyIf).thenYield());
    auto emitElement = [&](Value number) { whereExists(number, [&] { emitPiece(number, 1); }); };
    // A copy that branches, as at the edge of an array, gains nothing from unrolling but addresses that hold on to
    // registers.
    int64_t count = layout.registerCount();
    bool mayBranch = !touchesRegisters && reductions.empty() && contains<scf::IfOp>(each);
    if (mayBranch && distributeEdgeCopy(builder, each, layout, program))
      return;
    bool isLongCopy = (mayBranch || each->hasAttr(narrowCopyMark)) && count > 2 * loadsInFlight;
    if (isLongCopy || (!wider && !isUnrolled(each, layout)))
      builder.repeat(builder.index(count), emitElement)
          ->setAttr(machine::unrollMark, builder.getI32IntegerAttr(isLongCopy ? loadsInFlight : 1));
    else
      emitUnrolled(0, count);
  }

  void whereExists(Value number, function_ref<void()> body) {
    builder.when(layout.exists(builder, program.thread, number, /*withCopies=*/isCopied), body);
  }

  /// Under one test, the accesses of pieces can be combined.
  void emitUnrolled(int64_t first, int64_t limit) {
    for (int64_t end = 0; first < limit; first = end) {
      end = std::min(int64_t(llvm::alignTo(first + 1, layout.registersExistingTogether())), limit);
      whereExists(builder.index(first), [&] {
        for (int64_t piece = first; piece < end; piece += layout.pieceLength()) {
          if (wider)
            wider->trade(piece);
          emitPiece(builder.index(piece), layout.pieceLength());
        }
      });
    }
  }

  void emitPiece(Value first, int64_t length) {
    SmallVector<Values> elements;
    for (int64_t position = 0; position < length; ++position) {
      Value number = builder.add(first, position);
      elements.push_back(layout.coordinates(builder, program.thread, number));
      elements.back().push_back(number);
    }
    bool isSmall = 2 * layout.registerCount() * sizeOf(each) <= maxUnrolledSize;
    if (!isSmall || !distributeEdgePiece(builder, each, elements))
      for (const Values &element : elements)
        cloneBlock(builder, *each.getBody(), element);
  }

  /// The CUDA compiler cannot tell a swizzled result from another tile in shared memory, as a bias is. So it would
  /// start each load of that only after the store before.
  void storeLast(Operation *start) {
    auto findShared = [&](array::LoadOp load) { return WalkResult(success(!program.placement.of(load.getView()))); };
    if (!touchesRegisters || !each.walk(findShared).wasInterrupted())
      return;
    SmallVector<Operation *> stores;
    for (Operation *op = start ? start->getNextNode() : &each->getBlock()->front(); op != each;
         op = op->getNextNode()) {
      auto store = dyn_cast<array::StoreOp>(op);
      const Place *place = store ? program.placement.of(store.getView()) : nullptr;
      if (place && place->isSwizzled && accessesTo.lookup(place) == 1)
        stores.push_back(store);
    }
    for (Operation *store : stores)
      store->moveBefore(each);
  }

  /// Across the lanes of a warp by shuffles, and then across warps, if it spans any, by atomics.
  void finish(const PartialReduction &reduction) {
    int64_t threadBits = 0;
    for (auto [position, bit] : llvm::enumerate(layout.threadBits))
      if (llvm::is_contained(reduction.axes, bit.axis))
        threadBits |= 1 << position;
    bool isToReplica = isReplica(reduction.view);
    int64_t laneBits = isToReplica ? program.threads - 1 : threadBits % machine::warpSize;

    LinearLayout kept = layout.without(reduction.axes);
    forEachRegister(kept.registerCount(), kept.registerCount() * machine::warpSize, [&](Value number) {
      Value partial = array::LoadOp::create(builder, reduction.partials, number);
      for (int64_t lane = 1; lane < machine::warpSize; lane *= 2)
        if ((laneBits & lane) != 0)
          partial = combine(builder, reduction.kind, partial, machine::ShuffleOp::create(builder, partial, lane));
      if (isToReplica)
        return updatePlainly(builder, reduction.kind, partial, reduction.view, reduction.indices);

      Values coordinates = kept.coordinates(builder, program.thread, number);
      IRMapping indices;
      indices.map(each.getBody()->getArguments(), coordinates);
      if (reduction.registers)
        updatePlainly(builder, reduction.kind, partial, reduction.registers, number);
      if (program.placement.of(reduction.view)->sharedBytes == 0)
        return;
      builder.when(builder.both(areClear(builder, laneBits), kept.exists(builder, program.thread, number)), [&] {
        Values place =
            llvm::map_to_vector(reduction.indices, [&](Value index) { return indices.lookupOrDefault(index); });
        if (reduction.registers)
          array::StoreOp::create(builder, array::LoadOp::create(builder, reduction.registers, number), reduction.view,
                                 place);
        else if (reduction.isAlone && threadBits == laneBits)
          updatePlainly(builder, reduction.kind, partial, reduction.view, place);
        else
          updateAtomically(builder, reduction.kind, partial, reduction.view, place);
      });
    });
  }

  EachOp each;
  const Program &program;
  LinearLayout layout;
  TileBuilder builder;
  /// A last argument of the body, while that is the pattern for each register's code.
  Value registerNumber;
  DenseMap<const Place *, int64_t> accessesTo;
  bool touchesRegisters = false;
  /// Whether the step writes a column, and so runs in every lane that has a copy.
  bool isCopied = false;
  SmallVector<PartialReduction> reductions;
  std::optional<WiderPieces> wider;
};

} // namespace

bool isUnrolled(EachOp each, const LinearLayout &layout) {
  return layout.registerCount() * sizeOf(each) <= maxUnrolledSize;
}

void distribute(EachOp each, const Program &program, Value onlyIf) {
  if (takesTurns(each) && !each->hasAttr(takesTurnsMark))
    return;
  if (each->hasAttr(takesTurnsMark))
    EachDistributor(each, program).runAfter(EachDistributor(cast<EachOp>(each->getPrevNode()), program));
  else
    EachDistributor(each, program).run(onlyIf);
}

} // namespace kernelc::tile
