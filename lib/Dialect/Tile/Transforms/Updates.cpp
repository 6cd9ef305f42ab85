#include "Updates.h"

using namespace mlir;
using kernelc::array::AtomicKind;

namespace kernelc::tile {

std::optional<Update> Update::match(Operation *op) {
  if (auto add = dyn_cast<array::AccumulateOp>(op))
    return Update{add, AtomicKind::Add, add.getValue()};
  auto atomic = dyn_cast<array::AtomicOp>(op);
  if (atomic && atomic->use_empty() && atomic.getKind() != AtomicKind::Exchange)
    return Update{atomic, atomic.getKind(), atomic.getValue()};
  return std::nullopt;
}

template <typename OnIntegers, typename OnFloats = OnIntegers>
static Value apply(TileBuilder &builder, Value lhs, Value rhs) {
  if (isa<FloatType>(lhs.getType()))
    return OnFloats::create(builder, lhs, rhs);
  return OnIntegers::create(builder, lhs, rhs);
}

Value combine(TileBuilder &builder, AtomicKind kind, Value lhs, Value rhs) {
  switch (kind) {
  case AtomicKind::Add:
    return apply<arith::AddIOp, arith::AddFOp>(builder, lhs, rhs);
  case AtomicKind::Min:
    return apply<arith::MinSIOp, arith::MinNumFOp>(builder, lhs, rhs);
  case AtomicKind::Max:
    return apply<arith::MaxSIOp, arith::MaxNumFOp>(builder, lhs, rhs);
  case AtomicKind::UnsignedMin:
    return apply<arith::MinUIOp>(builder, lhs, rhs);
  case AtomicKind::UnsignedMax:
    return apply<arith::MaxUIOp>(builder, lhs, rhs);
  case AtomicKind::And:
    return apply<arith::AndIOp>(builder, lhs, rhs);
  case AtomicKind::Or:
    return apply<arith::OrIOp>(builder, lhs, rhs);
  case AtomicKind::Xor:
    return apply<arith::XOrIOp>(builder, lhs, rhs);
  case AtomicKind::Exchange:
    return rhs;
  }
  llvm_unreachable("unknown kind of atomic");
}

void updateAtomically(TileBuilder &builder, AtomicKind kind, Value value, Value view, ValueRange indices) {
  if (kind == AtomicKind::Add)
    array::AccumulateOp::create(builder, value, view, indices);
  else
    array::AtomicOp::create(builder, kind, value, view, indices);
}

void updatePlainly(TileBuilder &builder, AtomicKind kind, Value value, Value view, ValueRange indices) {
  Value old = array::LoadOp::create(builder, view, indices);
  array::StoreOp::create(builder, combine(builder, kind, old, value), view, indices);
}

void makePlain(Update update) {
  TileBuilder builder(update.access);
  updatePlainly(builder, update.kind, update.value, update.access.getView(), update.access.getIndices());
  update.access.erase();
}

bool isWrittenIn(Value tile, Operation *op) {
  return llvm::any_of(tile.getUsers(), [&](Operation *user) {
    return op->isAncestor(user) && hasEffect<MemoryEffects::Write>(user, tile);
  });
}

array::LocalOp programLocalOf(Value view) {
  auto local = array::rootOf(view).getDefiningOp<array::LocalOp>();
  return local && !local->getParentOfType<EachOp>() ? local : nullptr;
}

} // namespace kernelc::tile
