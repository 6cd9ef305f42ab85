#include "EarlyChecks.h"

#include "Updates.h"

using namespace mlir;

namespace kernelc::tile {

/// The checks whose operands are known before any check has passed, and are the same when the step loads them again.
static SmallVector<array::CheckOp> findLeadingChecks(EachOp each) {
  SmallVector<array::CheckOp> checks;
  SmallVector<Value> known(each.getBody()->getArguments());
  for (Operation &op : *each.getBody()) {
    if (auto check = dyn_cast<array::CheckOp>(op)) {
      if (!areComputableOutside(op.getOperands(), each, known))
        break;
      checks.push_back(check);
    } else if (auto load = dyn_cast<array::LoadOp>(op)) {
      auto tile = load.getView().getDefiningOp<array::LocalOp>();
      bool isOwn = tile && isDefinedOutside(tile, each) && isOwnElement(each, tile.getShape(), load.getIndices());
      if (isOwn ? !isWrittenIn(tile, each)
                : load.getInvariant() && checks.empty() && areComputableOutside(op.getOperands(), each, known))
        known.push_back(load);
    } else if (op.getNumRegions() != 0 || !isMemoryEffectFree(&op)) {
      break;
    }
  }
  return checks;
}

void splitOffChecks(EachOp each) {
  SmallVector<array::CheckOp> checks = findLeadingChecks(each);
  if (checks.empty() || llvm::product_of(each.getShape()) == 1)
    return;
  TileBuilder builder(each);
  builder.forEach(each.getShape(), [&](ValueRange element) {
    IRMapping copies;
    copies.map(each.getBody()->getArguments(), element);
    for (array::CheckOp check : checks) {
      for (Value operand : check->getOperands())
        cloneSlice(builder, operand, each, copies);
      builder.clone(*check, copies);
      check.erase();
    }
  });
  each->getPrevNode()->setAttr(checksOnlyMark, builder.getUnitAttr());
}

void distributeChecks(EachOp checks, const Program &program) {
  TileBuilder builder(checks);
  Value failures = builder.named(builder.local(builder.getI32Type(), 1), "failures"), only = builder.index(0);
  array::StoreOp::create(builder, only, failures, only);
  auto tests = cast<EachOp>(builder.clone(*checks));
  Value hasFailed = builder.compare(arith::CmpIPredicate::ne, array::LoadOp::create(builder, failures, only), only);
  for (array::CheckOp check : llvm::make_early_inc_range(tests.getOps<array::CheckOp>())) {
    TileBuilder at(check);
    Value earlier = array::LoadOp::create(at, failures, only);
    array::StoreOp::create(at, at.either(earlier, at.select(check.getCondition(), only, at.index(1))), failures, only);
    check.erase();
  }
  distribute(tests, program);
  distribute(checks, program, /*onlyIf=*/hasFailed);
}

} // namespace kernelc::tile
