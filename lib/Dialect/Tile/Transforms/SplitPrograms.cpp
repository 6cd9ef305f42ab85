// A product with large tiles and small matrices has too few programs for a GPU. The launcher then takes a variant in
// which each program is cut into parts, along the rows and columns of its result. Every sum keeps its order.

#include "IdleParts.h"
#include "Products.h"
#include "Spans.h"
#include "SummingLoops.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_SPLITPROGRAMS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// A smaller part waits for its operands, so it serves only where those of this size would not fill the GPU either.
constexpr int64_t usualSumsOnTensorCores = 64 * 128;

/// Along the rows, and along the columns.
using Parts = std::array<int64_t, 2>;

Parts chooseParts(array::GridOp grid, int64_t leastSumsOnTensorCores) {
  Parts least = {INT64_MAX, INT64_MAX}, parts = {1, 1};
  int64_t excess = 1;
  grid.walk([&](ProductOp product) {
    ArrayRef<int64_t> shape = matrixShapeOf(product.getSums());
    // The greatest power of two that divides each side.
    for (unsigned axis : {0U, 1U})
      least[axis] = std::min(least[axis], shape[axis] & -shape[axis]);
    excess = std::max(excess, usesTensorCores(product) ? countPaddedSums(product) / leastSumsOnTensorCores
                                                       : llvm::product_of(shape) / (leastSide * leastSide));
  });
  SeparableAxes separable(grid);
  Parts most;
  for (unsigned axis : {0U, 1U})
    most[axis] = separable.cutWith(axis).empty() ? 1 : least[axis] / leastSide;
  for (; excess > 1; excess /= 2) {
    unsigned axis = most[1] / parts[1] > most[0] / parts[0] ? 1 : 0;
    if (parts[axis] < most[axis])
      parts[axis] *= 2;
  }
  return parts;
}

class Splitter {
public:
  explicit Splitter(array::GridOp grid) : grid(grid), separable(grid), builder(grid) {}

  void run(Parts parts) {
    std::array axes = {separable.cutWith(0), separable.cutWith(1)};
    std::array writes = {separable.writesAlong(0), separable.writesAlong(1)};
    Spans cuts;
    for (unsigned side : {0U, 1U}) {
      if (int64_t whole = parts[side] > 1 ? extentOf(axes[side].front()) : 0)
        cuts[side] = {whole, whole / parts[side], findCommonEdge(grid, writes[side], whole)};
    }
    markSpans(grid->getParentOfType<array::KernelOp>(), machine::cutsMark, cuts);

    std::array bits = {countHalvings(cuts[0]), countHalvings(cuts[1])};
    Value part = multiplyGrid(builder.add(bits[0], bits[1]));
    // Parts are wider than tall, so neighbours in a column read the larger of their windows at the same time.
    std::array numbers = {lowBits(part, bits[0]), builder.createOrFold<arith::ShRUIOp>(part, bits[0])};
    std::array<Value, 2> starts;
    for (unsigned side : {0U, 1U})
      if (parts[side] > 1)
        starts[side] = builder.named(builder.multiply(numbers[side], cuts[side].taken), "part_start");
    for (unsigned side : {0U, 1U})
      if (parts[side] > 1)
        for (Axis axis : axes[side])
          cut(axis, parts[side], starts[side]);
    skipIdleParts(grid, writes, starts);
  }

private:
  /// A result that fits the first half of a side needs no parts for the second. The launcher counts the same way.
  Value countHalvings(const Span &cut) {
    Value count = builder.index(0);
    for (int64_t half = cut.taken; half < cut.given; half *= 2) {
      Value more = builder.add(count, 1);
      if (Value length = cut.edge ? cut.edge->length() : nullptr)
        more = builder.select(
            builder.compare(arith::CmpIPredicate::sgt, length, builder.constant(half, length.getType())), more, count);
      count = more;
    }
    return count;
  }

  Value lowBits(Value number, Value bits) {
    return builder.both(number, builder.add(builder.createOrFold<arith::ShLIOp>(builder.index(1), bits), -1));
  }

  /// The parts of a program follow each other along the last axis, which stays short. Returns the number of the part.
  Value multiplyGrid(Value bits) {
    unsigned last = grid.getLower().size() - 1;
    Value lower = grid.getLower()[last], index = grid.getBody()->getArgument(last);
    Value shift = builder.cast(bits, lower.getType());
    grid.getUpperMutable()[last].set(
        builder.createOrFold<arith::ShLIOp>(builder.subtract(grid.getUpper()[last], lower), shift));
    grid.getLowerMutable()[last].set(builder.constant(0, lower.getType()));

    auto uses = llvm::to_vector(llvm::make_pointer_range(index.getUses()));
    builder.setInsertionPointToStart(grid.getBody());
    Value program = builder.add(builder.createOrFold<arith::ShRUIOp>(index, shift), lower);
    for (OpOperand *use : uses)
      use->set(builder.named(program, "program"));
    return builder.named(lowBits(builder.cast(index, builder.getI32Type()), bits), "part");
  }

  void cut(Axis axis, int64_t parts, Value start) {
    setExtent(axis, extentOf(axis) / parts);
    auto each = dyn_cast<EachOp>(axis.first);
    if (!each)
      return;
    Value own = each.getBody()->getArgument(axis.second);
    auto uses = llvm::to_vector(llvm::make_pointer_range(own.getUses()));
    // An access and the test of its bounds keep one index, as bulk copies need it.
    Value inWhole = TileBuilder(&each.getBody()->front()).add(own, start);
    for (OpOperand *use : uses) {
      if (separable.isWithinPart(use))
        continue;
      auto sum = dyn_cast<arith::AddIOp>(use->getOwner());
      OpOperand *offset = sum ? &sum->getOpOperand(1 - use->getOperandNumber()) : nullptr;
      if (offset && isDefinedOutside(offset->get(), each))
        offset->set(moveOffset(offset->get(), start));
      else
        use->set(inWhole);
    }
    if (inWhole.use_empty())
      inWhole.getDefiningOp()->erase();
  }

  /// A window stays one whose corner both sides of its test for an edge share, as bulk copies need it.
  Value moveOffset(Value offset, Value start) {
    Value &moved = movedOffsets[{offset, start}];
    if (moved)
      return moved;
    builder.setInsertionPointAfterValue(DominanceInfo().dominates(offset, start.getDefiningOp()) ? start : offset);
    return moved = arith::AddIOp::create(builder, offset, start);
  }

  array::GridOp grid;
  SeparableAxes separable;
  TileBuilder builder;
  DenseMap<std::pair<Value, Value>, Value> movedOffsets;
};

array::KernelOp addVariant(array::KernelOp kernel, StringRef suffix, Parts parts) {
  OpBuilder builder(kernel);
  auto variant = cast<array::KernelOp>(builder.clone(*kernel));
  variant.setSymName((kernel.getSymName() + suffix).str());
  variant->setAttr(machine::partsMark, builder.getI32IntegerAttr(int32_t(parts[0] * parts[1])));
  Splitter(variant.getGrid()).run(parts);
  return variant;
}

/// Such a program is its own only part, for the sake of the longer pipeline that parts have.
bool isFineAlready(array::KernelOp kernel, scf::ForOp loop) {
  auto isSmall = [](array::LocalOp sums) {
    return llvm::all_of(sums.getShape(), [](int64_t side) { return side <= leastSide; });
  };
  return !kernel->hasAttr(stagesMark) && !contains<array::CheckOp>(loop) && llvm::all_of(findSums(loop), isSmall);
}

struct SplitPrograms : impl::SplitProgramsBase<SplitPrograms> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<array::KernelOp>()) {
      if (!kernel.getFast() || kernel->hasAttr(warpsMark) || kernel->hasAttr(machine::partsMark) ||
          kernel.getGrid().getLower().empty() || !contains<ProductOp>(kernel))
        continue;
      Parts usual = chooseParts(kernel.getGrid(), usualSumsOnTensorCores);
      if (usual != Parts{1, 1})
        addVariant(kernel, ".split", usual);
      Parts fine = chooseParts(kernel.getGrid(), leastSide * leastSide);
      scf::ForOp loop = findSummingLoop(*kernel.getGrid().getBody());
      if (loop && !kernel->hasAttr(machine::joinedMark) && (fine != usual || isFineAlready(kernel, loop)))
        addVariant(kernel, ".fine", fine)->setAttr(machine::fineMark, UnitAttr::get(kernel.getContext()));
    }
  }
};

} // namespace
} // namespace kernelc::tile
