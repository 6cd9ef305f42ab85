#include "kernelc/Analysis/Ownership.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using kernelc::array::Sharing;

namespace kernelc {

/// The view and the indices.
static SmallVector<Value> placeOf(array::AccessOpInterface access) {
  SmallVector<Value> place(access.getIndices());
  place.push_back(access.getView());
  return place;
}

static int64_t fieldOffset(array::AccessOpInterface access) {
  auto field = access.getView().getDefiningOp<array::FieldOp>();
  return field ? field.getOffsetAttr().getInt() : 0;
}

/// Extending maps different indices to different ones, so it does not bear on who owns an element.
static Value withoutExtension(Value index) {
  return isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(index.getDefiningOp()) ? index.getDefiningOp()->getOperand(0)
                                                                                : index;
}

Ownership::Ownership(array::KernelOp kernel) : grid(kernel.getGrid()), memory(kernel) {
  for (BlockArgument index : grid.getBody()->getArguments())
    alongAxis.emplace_back(index);
}

Sharing Ownership::sharingOf(array::AccumulateOp add) {
  if (isOwned(add))
    return Sharing::Owned;

  // A private sum reaches memory late, which nothing may be able to notice.
  SmallVector<Value> place = placeOf(add);
  const MemoryUse::Memory &use = memory.of(add.getView());
  if (!use.isExposed && llvm::all_of(use.accesses, llvm::IsaPred<array::AccumulateOp>)) {
    if (areComputableOutside(place, grid))
      return Sharing::Grid;
    if (areComputableOutside(place, grid, grid.getBody()->getArguments().drop_back()))
      return Sharing::Row;
    if (alongAxis.back().areUniform(place))
      return Sharing::Neighbours;
  }
  return Sharing::Unknown;
}

bool Ownership::hasOneWriterEach(array::StoreOp store) { return isOwned(store); }

bool Ownership::isOwned(array::AccessOpInterface update) {
  Value view = update.getView();
  if (alongAxis.empty() || array::rootOf(view).getDefiningOp<array::LocalOp>())
    return true;

  const MemoryUse::Memory &use = memory.of(view);
  if (use.isWrittenOpaquely)
    return false;
  bool isStore = isa<array::StoreOp>(update);
  auto [verdict, isNew] = owned.try_emplace({&use, use.isAddressed ? 0 : fieldOffset(update), isStore}, false);
  if (!isNew)
    return verdict->second;

  // Stores are compared only with stores, and loads with nothing: any other meeting of two points is a race anyway.
  SmallVector<array::AccessOpInterface> updates;
  for (array::AccessOpInterface access : use.accesses)
    if (!isa<array::LoadOp>(access) && isa<array::StoreOp>(access) == isStore &&
        (use.isAddressed || fieldOffset(access) == fieldOffset(update)))
      updates.push_back(access);
  auto usesThisView = [&](array::AccessOpInterface access) { return access.getView() == view; };
  bool isOneArray = !use.isAddressed || (llvm::all_of(updates, usesThisView) && areComputableOutside(view, grid));
  return verdict->second = isOneArray && haveOneOwnerEach(updates);
}

/// Whether each grid index can be read back from some axis of the array, in the same way for all the updates.
bool Ownership::haveOneOwnerEach(ArrayRef<array::AccessOpInterface> updates) {
  array::AccessOpInterface first = updates.front();
  auto agreeOn = [&](unsigned axis) {
    Value index = first.getIndices()[axis];
    return llvm::all_of(updates, [&](array::AccessOpInterface update) {
      Value other = update.getIndices()[axis];
      return forms.formOf(withoutExtension(other)) == forms.formOf(withoutExtension(index));
    });
  };
  return llvm::all_of(grid.getBody()->getArguments(), [&](Value gridIndex) {
    return llvm::any_of(llvm::seq<unsigned>(first.getIndices().size()), [&](unsigned axis) {
      return isOneToOne(first.getIndices()[axis], gridIndex) && agreeOn(axis);
    });
  });
}

/// Whether `index` is an odd multiple of `gridIndex` plus something fixed at launch: one to one, even where it wraps.
bool Ownership::isOneToOne(Value index, Value gridIndex) {
  Polynomial form = forms.formOf(withoutExtension(index));
  Symbol symbol = forms.symbolOf(gridIndex);
  std::optional<Polynomial> coefficient = form.coefficientOf(symbol);
  std::optional<Integer> multiple = coefficient ? coefficient->asConstant() : std::nullopt;
  if (!multiple || *multiple % 2 == 0)
    return false;
  return llvm::all_of(form.getTerms(), [&](const Polynomial::Term &term) {
    return llvm::all_of(term.symbols, [&](Symbol other) {
      return other == symbol || areComputableOutside(forms.valueOf(other), grid);
    });
  });
}

bool Ownership::isCertainRace(array::StoreOp store) {
  if (store->getParentOp() != grid)
    return false;
  for (auto [uniformity, lower, upper] : llvm::zip(alongAxis, grid.getLower(), grid.getUpper())) {
    std::optional<int64_t> first = getConstantIntValue(lower), end = getConstantIntValue(upper);
    bool isShared = !(first && end && (*end <= *first || *end - 1 == *first)) && uniformity.areUniform(placeOf(store));
    if (isShared && (!uniformity.isUniform(store.getValue()) || readsMemoryOf(store.getValue(), store.getView())))
      return true;
  }
  return false;
}

bool Ownership::readsMemoryOf(Value value, Value view) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (auto load = dyn_cast_or_null<array::LoadOp>(op); load && load.getView() == view)
      return true;
    if (op)
      sources.insert_range(op->getOperands());
  }
  return false;
}

} // namespace kernelc
