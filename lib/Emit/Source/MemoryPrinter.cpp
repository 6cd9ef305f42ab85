// The part of FunctionPrinter that prints storage, accesses and sums.

#include "FunctionPrinter.h"
#include "Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc {

using Binding = Expression::Binding;

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

static std::string operationName(array::AtomicKind kind, Type type) {
  bool isExtreme = kind == array::AtomicKind::Min || kind == array::AtomicKind::Max;
  return (isExtreme && isa<FloatType>(type) ? "f" : "") + stringifyEnum(kind).str();
}

static std::string atomicFunction(array::AtomicKind kind, Type type) {
  StringRef suffix = kind == array::AtomicKind::Exchange ? "" : halfSuffix(type);
  return fmt::format("kc::atomic_{}{}", operationName(kind, type), suffix.str());
}

static std::string addFunction(machine::AddOp add) {
  if (!halfSuffix(add.getScalarType()).empty())
    return atomicFunction(array::AtomicKind::Add, add.getScalarType());
  if (add.getSharing() == array::Sharing::Owned)
    return "kc::accumulate_alone";
  return add.getSharing() == array::Sharing::Unknown ? "kc::accumulate" : "kc::accumulate_together";
}

static std::string addFunction(machine::WideAddOp add) {
  if (add.getScattered())
    return "kc::accumulate_scattered";
  if (add.getSliding())
    return "kc::accumulate_sliding";
  if (add.getSharing() != array::Sharing::Unknown)
    return "kc::accumulate_together";
  return add.getValues().size() == 2 ? "kc::accumulate_aligned"
                                     : fmt::format("kc::accumulate_row<{}>", int64_t(add.getLead()));
}

std::string FunctionPrinter::pointerOf(machine::AccessOpInterface access) const {
  Value base = access.getBase();
  auto pointer = dyn_cast<machine::PointerType>(base.getType());
  if (pointer && pointer.getElementType() == access.getScalarType() && !base.getDefiningOp<machine::StoragePointerOp>())
    return textOf(base);
  return fmt::format("(({} *){})", spellType(access.getScalarType()), expressions.at(base).within(Binding::Primary));
}

std::string FunctionPrinter::addressOf(machine::AccessOpInterface access) const {
  return fmt::format("&{}[{}]", pointerOf(access), textOf(access.getOffset()));
}

std::string FunctionPrinter::placeOfLanes(machine::AccessOpInterface access) const {
  return (isVector(access.getBase()) ? textOf(access.getBase()) : pointerOf(access)) + ", " +
         textOf(access.getOffset());
}

std::string FunctionPrinter::valueNameFor(machine::AccessOpInterface load) const {
  return isa<machine::PointerType>(load.getBase().getType()) ? textOf(load.getBase()) + "_value" : "value";
}

std::string FunctionPrinter::spellLoad(machine::LoadOp load) const {
  std::string mask = load.getMask() ? ", " + textOf(load.getMask()) : "";
  if (isVector(load.getOffset()))
    return fmt::format("simd::gather<{}>({}{})", spellType(load.getScalarType()), placeOfLanes(load), mask);
  if (auto vector = dyn_cast<VectorType>(load.getType())) {
    std::string stride = load.getStride() == 1 ? "" : fmt::format(", {}", int64_t(load.getStride()));
    return fmt::format("simd::load<{}{}>({}{})", vector.getNumElements(), stride, addressOf(load), mask);
  }
  if (load->hasAttr(machine::pastCacheMark))
    return fmt::format("kc::load_past_cache({})", addressOf(load));
  if (auto further = load->getAttrOfType<IntegerAttr>(machine::furtherMark))
    return fmt::format("kc::load_further_if<{}>({}{})", further.getInt(), placeOfLanes(load), mask);
  if (load.getMask())
    return fmt::format("kc::load_invariant_if({}, {}{})", pointerOf(load), textOf(load.getOffset()), mask);
  // The CUDA compiler works this out for parameters, but knows nothing of an address.
  if (file.cuda && load.getInvariant() && !isa<machine::PointerType>(load.getBase().getType()))
    return fmt::format("__ldg({})", addressOf(load));
  return addressOf(load).substr(1);
}

void FunctionPrinter::printStore(machine::StoreOp store) {
  std::string value = textOf(store.getValue()), mask = store.getMask() ? ", " + textOf(store.getMask()) : "";
  std::string stride = store.getStride() == 1 ? "" : fmt::format("<{}>", int64_t(store.getStride()));
  if (isVector(store.getOffset()))
    line("simd::scatter({}, {}{});", placeOfLanes(store), value, mask);
  else if (isVector(store.getValue()))
    line("simd::store{}({}, {}{});", stride, addressOf(store), value, mask);
  else
    line("{} = {};", addressOf(store).substr(1), value);
}

void FunctionPrinter::printWideLoad(machine::WideLoadOp load) {
  size_t count = load.getNumResults();
  definePack(load.getValues(), valueNameFor(load) + "s",
             load.getMask()
                 ? fmt::format("kc::load_invariant_if<{}>({}, {})", count, placeOfLanes(load), textOf(load.getMask()))
                 : fmt::format("kc::load{}<{}>({})", load.getInvariant() ? "_invariant" : "", count, addressOf(load)));
}

std::optional<Expression> FunctionPrinter::spellWidenedPart(Operation *op) const {
  auto part = machine::widensNarrowInteger(op) ? dyn_cast<OpResult>(op->getOperand(0)) : nullptr;
  if (!part || !isa<machine::WideLoadOp>(part.getOwner()))
    return std::nullopt;
  std::string word = fmt::format("kc::widen<{}{}, {}>({})", isa<arith::ExtSIOp, arith::SIToFPOp>(op) ? "" : "u",
                                 spellType(part.getType()), part.getResultNumber(), packs.at(part.getOwner()));
  return Expression{op->getResult(0).getType().isF32() ? fmt::format("kc::to_float({})", word) : word};
}

std::string FunctionPrinter::listOf(ValueRange values) const {
  return llvm::join(llvm::map_range(values, [&](Value value) { return textOf(value); }), ", ");
}

void FunctionPrinter::printLanesLoad(machine::LanesLoadOp load) {
  definePack(load.getValues(), valueNameFor(load) + "s",
             fmt::format("simd::load_components<{}, {}>({}{})", cast<VectorType>(load.getType(0)).getNumElements(),
                         load.getNumResults(), addressOf(load), load.getMask() ? ", " + textOf(load.getMask()) : ""));
}

void FunctionPrinter::printLanesStore(machine::LanesStoreOp store) {
  std::string values = listOf(store.getValues()), mask = store.getMask() ? ", " + textOf(store.getMask()) : "";
  if (store.getStreams())
    line("simd::stream({}, {{{}}}, {});", addressOf(store), values, textOf(store.getStreams()));
  else
    line("simd::store_components({}, {{{}}}{});", addressOf(store), values, mask);
}

bool FunctionPrinter::printMemoryOp(Operation *op) {
  bool printed = true;
  TypeSwitch<Operation *>(op)
      .Case([&](machine::StoragePointerOp pointer) {
        expressions[pointer] = {file.storageNames.at(pointer.getStorage())};
      })
      .Case([&](machine::LocalOp local) {
        Type element = local.getType().getElementType();
        int64_t count = std::max<int64_t>(int64_t(local.getBytes()) / array::byteSize(element), 1);
        line("alignas({}) {} {}[{}]{};", file.cuda ? 8 : 64, spellType(element), nameFor(local, "local"), count,
             local.getUninitialized() ? "" : " = {}");
      })
      .Case([&](machine::LoadOp load) { define(load, spellLoad(load), valueNameFor(load)); })
      .Case([&](machine::StoreOp store) { printStore(store); })
      .Case([&](machine::WideLoadOp load) { printWideLoad(load); })
      .Case(
          [&](machine::WideStoreOp store) { line("kc::store({}, {});", addressOf(store), listOf(store.getValues())); })
      .Case([&](machine::LanesLoadOp load) { printLanesLoad(load); })
      .Case([&](machine::LanesStoreOp store) { printLanesStore(store); })
      .Case<machine::LanesFetchOp, machine::LanesFlushOp>([&](auto copy) {
        line("simd::{}({}, {}, {}{});", isa<machine::LanesFetchOp>(op) ? "fetch_rows" : "flush_rows",
             textOf(copy.getLocal()), placeOfLanes(copy), textOf(copy.getCount()),
             copy.getMask() ? ", " + textOf(copy.getMask()) : "");
      })
      .Case([&](machine::AddOp add) { line("{}({}, {});", addFunction(add), addressOf(add), textOf(add.getValue())); })
      .Case([&](machine::WideAddOp add) {
        line("{}({}, {});", addFunction(add), addressOf(add), listOf(add.getValues()));
      })
      .Case([&](machine::SchedulingFenceOp) { line("kc::scheduling_fence();"); })
      .Case([&](machine::PrefetchOp prefetch) {
        if (prefetch.getMask())
          line("kc::prefetch_if({}, {});", placeOfLanes(prefetch), textOf(prefetch.getMask()));
        else
          line("kc::prefetch({});", addressOf(prefetch));
      })
      .Case([&](machine::AtomicOp atomic) {
        std::string function = atomicFunction(atomic.getKind(), atomic.getType());
        if (atomic.getSharing() == array::Sharing::Neighbours)
          return line("{}_together({}, {});", function, addressOf(atomic), textOf(atomic.getValue()));
        define(atomic, fmt::format("{}({}, {})", function, addressOf(atomic), textOf(atomic.getValue())), "old");
      })
      .Case([&](machine::CompareAndSwapOp swap) {
        define(swap,
               fmt::format("kc::compare_and_swap({}, {}, {})", addressOf(swap), textOf(swap.getExpected()),
                           textOf(swap.getValue())),
               "old");
      })
      .Case([&](machine::SumOp sum) { line("{} {} = 0;", spellType(sum.getType().getElementType()), nameFor(sum)); })
      .Case([&](machine::IncreaseOp increase) {
        Value sum = increase.getSum(), value = increase.getValue();
        line("{} = {};", textOf(sum), spellSum(expressions.at(sum), expressions.at(value), value.getType()).text);
      })
      .Case([&](machine::ExtremeOp extreme) {
        line("{} {} = {};", spellType(extreme.getStart().getType()), nameFor(extreme), textOf(extreme.getStart()));
      })
      .Case([&](machine::ChallengeOp challenge) {
        Value value = challenge.getValue();
        line("{0} = kc::{1}({0}, {2});", textOf(challenge.getSum()),
             operationName(challenge.getKind(), value.getType()), textOf(value));
      })
      .Case([&](machine::PoolRowsOp pool) {
        std::optional<unsigned> threads = function.getThreadsPerPoint();
        std::string width = threads ? std::to_string(*threads) : "blockDim.x";
        define(pool, fmt::format("kc::pool_rows({}, {})", width, listOf(pool->getOperands())), "pooled");
      })
      .Case([&](machine::TotalOp total) { define(total, textOf(total.getSum()), "total"); })
      .Default([&](Operation *) { printed = false; });
  return printed;
}

} // namespace kernelc
