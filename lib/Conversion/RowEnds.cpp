#include "RowEnds.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc {
namespace {

/// A value, and whether it has to be true or false.
using Test = std::pair<Value, bool>;

/// Which points of a row make a store, if their indices alone decide that.
std::optional<SmallVector<Test>> findTests(machine::StoreOp store, array::GridOp grid, const Uniformity &alongRow) {
  SmallVector<Test> tests;
  for (Operation *op = store; op->getParentOp() != grid; op = op->getParentOp()) {
    auto guard = dyn_cast<scf::IfOp>(op->getParentOp());
    if (!guard || !areComputableOutside(guard.getCondition(), grid, grid.getBody()->getArguments()))
      return std::nullopt;
    bool holds = op->getBlock() == guard.thenBlock();
    for (Value term : splitIntoTerms(guard.getCondition(), /*isConjunction=*/holds, alongRow))
      if (!alongRow.isUniform(term))
        tests.emplace_back(term, holds);
  }
  return tests;
}

void prefetchEdge(machine::StoreOp store, ArrayRef<Test> tests, array::GridOp grid) {
  ValueRange point = grid.getBody()->getArguments();
  IndexBuilder builder(store);
  builder.setInsertionPointToStart(grid.getBody());
  Value x = point.back(), yes = builder.constant(1, builder.getI1Type());
  auto negate = [&](Value value) -> Value { return arith::XOrIOp::create(builder, value, yes); };
  auto storesAt = [&](Value column) {
    SmallVector<Value> other(point);
    other.back() = column;
    Value stores = yes;
    for (auto [value, holds] : tests) {
      Value copy = cloneSliceAt(builder, value, grid, point, other);
      stores = builder.both(holds ? copy : negate(copy), stores);
    }
    return stores;
  };
  Value before = arith::AddIOp::create(builder, x, builder.constant(-1, x.getType())), after = builder.add(x, 1);
  Value isInner = builder.both(storesAt(before), storesAt(after));
  if (Value first = grid.getLower().back(); !matchPattern(first, m_Zero())) {
    isInner = builder.both(builder.compare(arith::CmpIPredicate::sgt, x, first), isInner);
    isInner = builder.both(builder.compare(arith::CmpIPredicate::slt, after, grid.getUpper().back()), isInner);
  }
  machine::PrefetchOp::create(builder, store.getBase(), cloneSliceAt(builder, store.getOffset(), grid, point, point),
                              store.getScalarType(),
                              builder.named(builder.both(storesAt(x), negate(isInner)), "is_edge"));
}

} // namespace

void prefetchStoreEdges(array::GridOp grid) {
  ValueRange point = grid.getBody()->getArguments();
  if (point.size() < 2)
    return;
  Uniformity alongRow(cast<BlockArgument>(point.back()));
  SmallVector<std::pair<machine::StoreOp, SmallVector<Test>>> partial;
  grid.walk([&](machine::StoreOp store) {
    // Another access to the array would fill the sector, or fetch it.
    auto isOtherAccess = [&](Operation *user) {
      return user != store && isa<machine::AccessOpInterface>(user) && grid->isAncestor(user);
    };
    if (!machine::isArgument(store.getBase()) || llvm::any_of(store.getBase().getUsers(), isOtherAccess) ||
        alongRow.strideOf(store.getOffset()) != 1 || !areComputableOutside(store.getOffset(), grid, point))
      return;
    std::optional<SmallVector<Test>> tests = findTests(store, grid, alongRow);
    if (tests && (!tests->empty() || !matchPattern(grid.getLower().back(), m_Zero())))
      partial.emplace_back(store, *tests);
  });
  for (auto &[store, tests] : partial)
    prefetchEdge(store, tests, grid);
}

void readStraysPastCache(array::GridOp grid) {
  auto isZeroing = [](Operation *user) {
    auto store = dyn_cast<machine::StoreOp>(user);
    return store && matchPattern(store.getValue(), m_PosZeroFloat());
  };
  grid.walk([&](machine::AddOp add) {
    if (!add->hasAttr(machine::rareAddMark))
      return;
    Operation *branch = grid.getBody()->findAncestorOpInBlock(*add);
    if (contains<machine::StoreOp>(branch))
      return;
    branch->walk([&](machine::LoadOp load) {
      if (machine::isArgument(load.getBase()) && isa<Float32Type, Float64Type>(load.getType()) &&
          llvm::any_of(load.getBase().getUsers(), isZeroing))
        load->setAttr(machine::pastCacheMark, UnitAttr::get(load.getContext()));
    });
  });
}

} // namespace kernelc
