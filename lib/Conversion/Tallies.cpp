#include "Tallies.h"

#include "Words.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <fmt/format.h>

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_TALLYADDS
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

/// Of a block, for all its tallies.
constexpr int64_t sharedBudget = 32 << 10;
/// Of an array whose length is known only at launch, and which may as well be huge.
constexpr int64_t windowBytes = 8 << 10;

std::optional<int64_t> constantBytes(TypedValue<array::ViewType> view) {
  auto storage = view.getDefiningOp<array::StorageViewOp>();
  std::optional<SmallVector<int64_t>> shape;
  if (storage)
    shape.emplace(storage.lookUp().getShape());
  else
    shape = getConstantIntValues(getAsOpFoldResult(view.getDefiningOp<array::ShapedOp>().getExtents()));
  if (!shape)
    return std::nullopt;
  uint64_t bytes = view.getType().getElementSize();
  for (int64_t extent : *shape)
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return std::min<uint64_t>(bytes, INT64_MAX);
}

/// The adds to one array.
struct Tally {
  SmallVector<machine::AddOp> adds;
  int64_t scalars = 0;
};

void rewrite(machine::FuncOp function, Tally &tally, size_t number, int64_t budget) {
  Type type = tally.adds.front().getScalarType(), wide = IntegerType::get(function.getContext(), 64);
  int64_t bytes = tally.scalars * array::byteSize(type);
  if (bytes > budget)
    return;
  // With a copy for each lane, no two lanes meet in a bank. A window keeps to its size, for the sake of the cache.
  int64_t copies =
      bytes == windowBytes ? 1 : std::min<int64_t>(llvm::bit_floor<uint64_t>(budget / bytes), machine::warpSize);
  std::string name = fmt::format("kc::tally<{}, {}, {}, {}>::", spellWord(type), tally.scalars, copies, number);
  Value base = tally.adds.front().getBase();
  auto call = [&](IndexBuilder &builder, StringRef method, ValueRange rest) {
    Value pointer = base.getDefiningOp() ? builder.clone(*base.getDefiningOp())->getResult(0) : base;
    SmallVector<Value> arguments = {machine::AddressOp::create(builder, wide, pointer)};
    llvm::append_range(arguments, rest);
    machine::CallOp::create(builder, TypeRange(), name + method.str(), arguments);
  };

  IndexBuilder builder(&function.getBody()->front());
  machine::CallOp::create(builder, TypeRange(), name + "start", ValueRange());
  builder.setInsertionPointToEnd(function.getBody());
  call(builder, "finish", {});
  for (machine::AddOp add : tally.adds) {
    IndexBuilder here(add);
    call(here, "add", {add.getOffset(), add.getValue()});
    add.erase();
  }
  // Few blocks make few copies.
  function.setPersistent(true);
}

struct TallyAdds : impl::TallyAddsBase<TallyAdds> {
  void runOnOperation() override {
    machine::FuncOp function = getOperation();
    // Staged loads have first claim to shared memory.
    if (contains<machine::StageOp, machine::RingShareOp>(function))
      return;
    llvm::MapVector<const void *, Tally> tallies;
    function.walk([&](machine::AddOp add) {
      auto scalars = add->getAttrOfType<IntegerAttr>(machine::tallyMark);
      if (!scalars)
        return;
      auto storage = add.getBase().getDefiningOp<machine::StoragePointerOp>();
      Tally &tally =
          tallies[storage ? storage.getStorageAttr().getAsOpaquePointer() : add.getBase().getAsOpaquePointer()];
      tally.adds.push_back(add);
      tally.scalars = scalars.getInt();
    });
    for (auto [number, entry] : llvm::enumerate(tallies))
      rewrite(function, entry.second, number, sharedBudget / int64_t(tallies.size()));
  }
};

} // namespace

void markTallies(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  // A pinned block or a tile program has shared memory and barriers of its own.
  if (!kernel.getFast() || kernel.getBlock() || kernel->hasAttr(machine::threadsPerPointMark) ||
      grid.getLower().empty() || !contains<array::AccumulateOp>(grid))
    return;
  MemoryUse memory(kernel);
  Uniformity alongRow(grid.getBody()->getArguments().back());
  grid.walk([&](array::AccumulateOp add) {
    TypedValue<array::ViewType> view = add.getView();
    const MemoryUse::Memory &use = memory.of(view);
    int64_t size = view.getType().getElementSize();
    if (add.getSharing() != array::Sharing::Unknown || size < 4 || use.isAddressed || use.isExposed ||
        !isa<array::ShapedOp, array::StorageViewOp>(view.getDefiningOp()) ||
        !llvm::all_of(use.accesses, llvm::IsaPred<array::AccumulateOp>) ||
        llvm::none_of(add.getIndices(), [&](Value index) { return alongRow.isVarying(index); }))
      return;
    // Points with loops may differ too much in cost to be dealt out to persistent blocks on a guess.
    bool mayBeSmall = view.getType().getRank() == 1 && !containsLoop(grid);
    int64_t bytes = constantBytes(view).value_or(mayBeSmall ? windowBytes : 0);
    if (bytes > 0 && bytes <= sharedBudget)
      add->setAttr(machine::tallyMark, Builder(add).getI64IntegerAttr(bytes / size));
  });
}

} // namespace kernelc
