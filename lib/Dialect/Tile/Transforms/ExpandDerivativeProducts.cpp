// A derivative's product becomes ordinary ones. Those would make a NaN of a zero gradient and an infinite slope, so the
// slopes are probed first, and any that is not finite sends the product through scalar code.

#include "Products.h"
#include "ProgramThreads.h"
#include "Terms.h"
#include "Updates.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_EXPANDDERIVATIVEPRODUCTS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

using Shape = SmallVector<int64_t>;

/// What is made from a tile is made ahead of the loops that leave it alone, and serves until it is written again.
class Preparations {
public:
  Values once(Value tile, Operation *user, function_ref<Values(TileBuilder &)> prepare) {
    while (isa<LoopLikeOpInterface>(user->getParentOp()) && isDefinedOutside(tile, user->getParentOp()) &&
           !isWrittenIn(tile, user->getParentOp()))
      user = user->getParentOp();
    Operation *lastWrite = user->getPrevNode();
    while (lastWrite && !isWrittenIn(tile, lastWrite))
      lastWrite = lastWrite->getPrevNode();
    Values &prepared = made[{tile, user->getBlock(), lastWrite}];
    TileBuilder builder(user);
    if (prepared.empty())
      prepared = prepare(builder);
    return prepared;
  }

private:
  DenseMap<std::tuple<Value, Block *, Operation *>, Values> made;
};

/// What the products of one kernel share.
struct Context {
  bool isForGpu;
  /// A longer inner axis goes through shared memory in chunks of this length.
  int64_t maxInner;
  Preparations probes{};
  Preparations plainCopies{};
  Preparations copiesForHalves{};
};

/// A step that takes a row other than its own has a GPU keep no copy of the tile in registers.
Value otherRow(TileBuilder &builder, Value row, int64_t rows) { return builder.subtract(builder.index(rows - 1), row); }

/// A gradient may also be scattered into, and then lives in shared memory.
bool canStayInRegisters(Value tile) {
  return llvm::all_of(tile.getUsers(), [&](Operation *user) {
    auto access = dyn_cast<array::AccessOpInterface>(user);
    return !access || isOwnElement(user->getParentOfType<EachOp>(), matrixShapeOf(tile), access.getIndices());
  });
}

class Expander {
public:
  Expander(DerivativeProductOp op, Context &context)
      : op(op), context(context), slopes(op.getSlopes()), type(elementOf(op.getSums())),
        innerOfSlopes(op.getSlopesOnLeft() == op.getSlopesTransposed() ? 0 : 1),
        inner(matrixShapeOf(slopes)[innerOfSlopes]), length(std::min(inner, context.maxInner)),
        usesTerms(context.isForGpu && holdsHalves(slopes) && length >= tensorCoreSide) {}

  void run() {
    TileBuilder builder(op);
    areFinite = context.probes.once(slopes, op, [&](TileBuilder &at) { return Values{buildProbe(at)}; }).front();
    sums = op.getSums();
    if (context.isForGpu && !canStayInRegisters(sums)) {
      sums = builder.local(type, matrixShapeOf(sums));
      builder.fillWithZeros(sums, matrixShapeOf(sums));
    }

    if (length == inner) {
      Preparations &copies = holdsHalves(slopes) ? context.copiesForHalves : context.plainCopies;
      Values whole =
          copies.once(op.getDerivatives(), op, [&](TileBuilder &at) { return copyDerivatives(at, at.index(0)); });
      multiply(builder, {whole}, builder.index(0));
    } else {
      builder.repeatRolled(llvm::divideCeilSigned(inner, length), [&](Value chunk) {
        Value start = builder.multiply(chunk, length);
        multiply(builder, {copyDerivatives(builder, start)}, start);
      });
    }

    if (sums != op.getSums()) {
      builder.forEach(matrixShapeOf(sums), [&](ValueRange at) {
        updatePlainly(builder, array::AtomicKind::Add, array::LoadOp::create(builder, sums, at), op.getSums(), at);
      });
    }
    op.erase();
  }

private:
  Value buildProbe(TileBuilder &builder) const {
    Value probe = builder.named(builder.local(type, 1), "probe"), zero = builder.zero(type), first = builder.index(0);
    builder.fillWithZeros(probe, 1);
    builder.forEach(matrixShapeOf(slopes), [&](ValueRange at) {
      Value slope = Terms{{slopes}}.load(builder, otherRow(builder, at[0], matrixShapeOf(slopes)[0]), at[1]);
      updateAtomically(builder, array::AtomicKind::Add, arith::MulFOp::create(builder, slope, zero), probe, first);
    });
    Value total = array::LoadOp::create(builder, probe, first);
    return builder.named(arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, total, zero), "are_finite");
  }

  Terms allocateCopy(TileBuilder &builder, Value original, ArrayRef<int64_t> shape) const {
    Terms copy;
    while (copy.tiles.size() < (usesTerms ? countTerms(elementOf(original)) : 1))
      copy.tiles.push_back(builder.named(builder.local(usesTerms ? builder.getBF16Type() : type, shape), "term"));
    return copy;
  }

  /// They stay in a GPU's registers, from where each thread hands over those in the chunk.
  Values copyDerivatives(TileBuilder &builder, Value start) {
    Value tile = op.getDerivatives();
    unsigned axis = op.getSlopesOnLeft() ? 0 : 1;
    Shape given(matrixShapeOf(tile));
    Shape padded = holdsHalves(slopes) ? llvm::map_to_vector(given, paddedForTensorCores) : given;
    Shape shape = withExtent(padded, axis, length);
    if (shape == given && length == inner && !usesTerms)
      return {tile};

    Terms copy = allocateCopy(builder, tile, shape);
    if (padded != given || inner % length != 0)
      builder.fillWithZeros(copy.tiles, shape);
    builder.forEach(given, [&](ValueRange at) {
      Value scalar = array::LoadOp::create(builder, tile, at), index = builder.subtract(at[axis], start);
      Value isInChunk = length == inner ? builder.constant(1, builder.getI1Type())
                                        : builder.compare(arith::CmpIPredicate::ult, index, builder.index(length));
      builder.when(isInChunk, [&] { copy.store(builder, scalar, withIndex(at, axis, index)); });
    });
    return copy.tiles;
  }

  Terms copySlopes(TileBuilder &builder, Value start) {
    // Without tensor cores, the columns of the right operand have to lie side by side.
    bool turns = op.getSlopesTransposed() && !op.getSlopesOnLeft() && !usesTerms;
    if (length == inner && !turns && (usesTerms ? elementOf(slopes).isBF16() : elementOf(slopes) == type))
      return {{slopes}, op.getSlopesTransposed()};

    Shape shape = withExtent(matrixShapeOf(slopes), innerOfSlopes, length);
    if (turns)
      std::swap(shape[0], shape[1]);
    Terms copy = allocateCopy(builder, slopes, shape);
    copy.isTransposed = op.getSlopesTransposed() && !turns;
    builder.forEach(shape, [&](ValueRange at) {
      Value row = context.isForGpu ? otherRow(builder, at[0], shape[0]) : at[0];
      // Along a diagonal, neither side of a transposition meets in the banks of shared memory.
      if (turns && context.isForGpu) {
        Value piece = builder.quotient(at[1], builder.index(machine::wideBytes / array::byteSize(type)));
        row = builder.remainder(builder.add(row, piece), builder.index(shape[0]));
      }
      Values from = turns ? Values{at[1], row} : Values{row, at[1]};
      Value &along = from[innerOfSlopes];
      along = builder.add(along, start);
      // Past the end they meet zeros, so any slope will do.
      if (inner % length != 0)
        along = builder.min(along, builder.index(inner - 1));
      copy.store(builder, array::LoadOp::create(builder, slopes, from), {row, at[1]});
    });
    return copy;
  }

  void multiply(TileBuilder &builder, Terms derivatives, Value start) {
    Terms lhs = std::move(derivatives), rhs = copySlopes(builder, start);
    if (op.getSlopesOnLeft())
      std::swap(lhs, rhs);
    auto branch = scf::IfOp::create(builder, areFinite, /*withElseRegion=*/true);
    TileBuilder usual(branch.thenYield()), rare(branch.elseYield());
    buildProducts(usual, lhs, rhs, sums);
    rare.repeatRolled(length, [&](Value along) {
      rare.forEach(matrixShapeOf(sums), [&](ValueRange at) {
        Value left = lhs.load(rare, at[0], along), right = rhs.load(rare, along, at[1]);
        Value counts = arith::CmpFOp::create(rare, arith::CmpFPredicate::UNE, op.getSlopesOnLeft() ? right : left,
                                             rare.zero(type));
        Value sum = array::LoadOp::create(rare, sums, at);
        Value more = multiplyAdd(rare, left, right, sum);
        array::StoreOp::create(rare, rare.select(counts, more, sum), sums, at);
      });
    });
  }

  DerivativeProductOp op;
  Context &context;
  Value slopes;
  Type type;
  unsigned innerOfSlopes;
  /// The extent of the inner axis, and that of one chunk.
  int64_t inner;
  int64_t length;
  bool usesTerms;
  Value areFinite;
  Value sums;
};

void expandAll(array::KernelOp kernel, Context context) {
  SmallVector<DerivativeProductOp> products;
  kernel.walk([&](DerivativeProductOp op) { products.push_back(op); });
  for (DerivativeProductOp op : products)
    Expander(op, context).run();
}

/// The longest chunk with which a copy of the kernel fits.
int64_t chooseMaxInner(array::KernelOp kernel) {
  int64_t maxInner = 1;
  kernel.walk([&](DerivativeProductOp op) {
    maxInner = std::max(maxInner, paddedForTensorCores(*llvm::max_element(matrixShapeOf(op.getSlopes()))));
  });
  for (; maxInner > 1; maxInner /= 2) {
    OwningOpRef<array::KernelOp> trial = kernel.clone();
    expandAll(*trial, {.isForGpu = true, .maxInner = maxInner});
    if (fitsSharedMemory(*trial))
      break;
  }
  return maxInner;
}

struct ExpandDerivativeProducts : impl::ExpandDerivativeProductsBase<ExpandDerivativeProducts> {
  using ExpandDerivativeProductsBase::ExpandDerivativeProductsBase;

  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!contains<DerivativeProductOp>(kernel))
      return;
    // Afterwards the kernel would look like one whose loads are pipelined, and get fewer.
    if (gpu)
      kernel->setAttr(warpsMark, Builder(kernel).getI32IntegerAttr(int32_t(chooseThreads(kernel) / machine::warpSize)));
    expandAll(kernel, {.isForGpu = gpu, .maxInner = gpu ? chooseMaxInner(kernel) : INT64_MAX});
  }
};

} // namespace
} // namespace kernelc::tile
