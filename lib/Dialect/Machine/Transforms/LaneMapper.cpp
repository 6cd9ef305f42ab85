// Arithmetic and memory. LaneControlFlow.cpp has the branches and loops.

#include "LaneMapper.h"

#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc::machine {

void LaneMapper::mapPoints(scf::ForOp loop, Value first, Value mask) {
  pointIndex = loop.getInductionVar();
  bind(pointIndex, first);
  mapBlock(*loop.getBody(), mask);
}

void LaneMapper::mapBlock(Block &block, Value mask) {
  for (Operation &op : block.without_terminator())
    mapOp(&op, mask);
}

void LaneMapper::mapOp(Operation *op, Value mask) {
  TypeSwitch<Operation *>(op)
      .Case([&](scf::IfOp branch) { mapBranch(branch, mask); })
      .Case([&](scf::ForOp loop) { mapFor(loop, mask); })
      .Case([&](scf::WhileOp loop) { mapWhile(loop, mask); })
      .Case([&](array::CheckOp check) { mapCheck(check, mask); })
      .Case([&](LocalOp local) { cast<LocalOp>(builder.clone(*op, mapping)).setBytes(local.getBytes() * lanes); })
      .Case([&](LoadOp load) { mapLoad(load, mask); })
      .Case([&](StoreOp store) { mapStore(store, mask); })
      .Case([&](AddOp add) { mapAdd(add, mask); })
      .Case([&](AtomicOp atomic) { mapAtomic(atomic, mask); })
      .Case<LanesFetchOp, LanesFlushOp>([&](auto copy) {
        Value offsets = vectorOf(copy.getOffset());
        decltype(copy)::create(builder, scalarOf(copy.getLocal()), copy.getBase(), offsets, scalarOf(copy.getCount()),
                               mask);
      })
      .Case([&](PrefetchOp) { mapScalar(op, mask); })
      .Case([&](IncreaseOp increase) {
        IncreaseOp::create(builder, increase.getSum(), zeroWhereIdle(increase.getValue(), mask));
      })
      .Case<CompareAndSwapOp, CallOp, array::PrintOp>([&](auto) { mapLaneByLane(op, mask); })
      .Default([&](Operation *) { uniformity.isVarying(op->getResult(0)) ? mapElementwise(op) : mapScalar(op, mask); });
}

Operation *exactSumUnder(WidenOp widen) {
  auto sum = widen.getIndex().getDefiningOp<arith::ArithIntegerOverflowFlagsInterface>();
  return isa_and_nonnull<arith::AddIOp, arith::SubIOp>(sum) && sum.hasNoSignedWrap() ? sum.getOperation() : nullptr;
}

Value buildWideSum(IndexBuilder &builder, WidenOp widen, Value lhs, Value rhs) {
  lhs = builder.cast(lhs, widen.getType());
  rhs = builder.cast(rhs, widen.getType());
  return isa<arith::AddIOp>(exactSumUnder(widen)) ? builder.add(lhs, rhs) : builder.subtract(lhs, rhs);
}

/// The index is in bounds only in the active lanes, which the first need not be. Null if sign extension does well.
Value LaneMapper::widenFirstLane(WidenOp widen) {
  int64_t stride = uniformity.strideOf(widen).value_or(0);
  // Where an index falls from lane to lane, that of the first may have wrapped past the greatest.
  if (stride < 0)
    return arith::ExtUIOp::create(builder, widen.getType(), scalarOf(widen.getIndex()));
  // A neighbour's distance can then be part of the address.
  Operation *sum = exactSumUnder(widen);
  if (!sum || sum->getOperand(0) != pointIndex || !uniformity.isUniform(sum->getOperand(1)))
    return nullptr;
  return buildWideSum(builder, widen, scalarOf(pointIndex), scalarOf(sum->getOperand(1)));
}

void LaneMapper::mapScalar(Operation *op, Value mask) {
  if (auto widen = dyn_cast<WidenOp>(op); widen && mask)
    if (Value wide = widenFirstLane(widen))
      return mapping.map(widen.getResult(), wide);
  Operation *copy = builder.clone(*op, mapping);
  if (mask && !uniformity.areUniform(op->getResults()))
    allowWrapping(copy);
}

void LaneMapper::mapElementwise(Operation *op) {
  Values operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) { return vectorOf(operand); });
  Type type = vectorType(op->getResult(0).getType());
  bool mayTrap = !isSpeculatable(op);
  Operation *copy = nullptr;
  if (mayTrap && isa<arith::DivSIOp, arith::DivUIOp>(op)) {
    copy = array::DivOp::create(builder, op->getLoc(), operands[0], operands[1], isa<arith::DivUIOp>(op));
  } else if (isa<arith::RemSIOp, arith::RemUIOp>(op) && !matchPattern(op->getOperand(1), m_Constant())) {
    copy = array::RemOp::create(builder, op->getLoc(), operands[0], operands[1], isa<arith::RemUIOp>(op));
  } else {
    copy = builder.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(type);
    allowWrapping(copy);
  }
  mapping.map(op->getResults(), copy->getResults());
}

void LaneMapper::mapLaneByLane(Operation *op, Value mask) {
  auto differs = [&](Value operand) { return !uniformity.isUniform(operand) && !isLocal(operand); };
  SmallVector<std::pair<unsigned, Value>> vectors;
  auto access = dyn_cast<AccessOpInterface>(op);
  for (OpOperand &operand : op->getOpOperands())
    if (differs(operand.get()))
      vectors.emplace_back(operand.getOperandNumber(), vectorOf(operand.get()));

  auto types = llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Type { return vectorType(type); });
  auto each = EachLaneOp::create(builder, op->getLoc(), types, orAllLanes(mask));
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&each.getRegion(), {}, builder.getIndexType(), builder.getLoc());
  Value lane = builder.named(body->getArgument(0), "lane");
  IRMapping ofLane;
  for (Value operand : op->getOperands())
    ofLane.map(operand, scalarOf(operand));
  for (auto [number, vector] : vectors)
    ofLane.map(op->getOperand(number), vector::ExtractOp::create(builder, vector, OpFoldResult(lane)));

  Value localOffset;
  if (access && isLocal(access.getBase()))
    localOffset = builder.add(builder.multiply(ofLane.lookup(access.getOffset()), lanes),
                              arith::IndexCastOp::create(builder, access.getOffset().getType(), lane));
  Operation *copy = builder.clone(*op, ofLane);
  if (localOffset)
    copy->getOpOperands().back().set(localOffset);
  YieldOp::create(builder, copy->getResults());
  mapping.map(op->getResults(), each.getResults());
}

/// The first lane that fails reports, and ends the task.
void LaneMapper::mapCheck(array::CheckOp check, Value mask) {
  if (uniformity.areUniform(check->getOperands()))
    return mapScalar(check, mask);
  mapLaneByLane(check, narrow(mask, vectorOf(check.getCondition()), /*holds=*/false));
}

LaneMapper::Place LaneMapper::placeOf(AccessOpInterface access) {
  Value base = access.getBase(), offset = access.getOffset();
  std::optional<int64_t> stride = uniformity.strideOf(offset);
  // The lanes' copies of a local array are interleaved, so that one index for all is contiguous.
  if (isLocal(base) && stride == 0)
    return {scalarOf(base), builder.multiply(scalarOf(offset), lanes)};
  if (isLocal(base)) {
    Value scaled =
        arith::MulIOp::create(builder, vectorOf(offset), broadcast(builder.constant(lanes, offset.getType())));
    return {scalarOf(base), arith::AddIOp::create(builder, scaled, laneNumbers(offset.getType()))};
  }
  if (uniformity.isUniform(base) && stride)
    return {scalarOf(base), scalarOf(offset), *stride};
  if (access->getParentOfType<FuncOp>().getFast())
    emitRemark(access.getLoc()) << "on the CPU this access is a " << (isa<LoadOp>(access) ? "gather" : "scatter");
  return {uniformity.isUniform(base) ? scalarOf(base) : vectorOf(base), vectorOf(offset)};
}

void LaneMapper::mapLoad(LoadOp load, Value mask) {
  if (uniformity.isUniform(load))
    return mapScalar(load, mask);
  auto [base, offset, stride] = placeOf(load);
  if (isLocal(load.getBase()) && !isa<VectorType>(offset.getType()))
    mask = nullptr;
  mapping.map(load.getResult(), LoadOp::create(builder, load.getLoc(), vectorType(load.getType()), base, offset, mask,
                                               load.getInvariant(), stride));
}

void LaneMapper::mapStore(StoreOp store, Value mask) {
  if (uniformity.areUniform(store->getOperands()))
    return mapScalar(store, mask);
  auto [base, offset, stride] = placeOf(store);
  Value value = vectorOf(store.getValue());
  // Without masked stores, a local array with constant indices can live in registers.
  if (mask && isLocal(store.getBase()) && !isa<VectorType>(offset.getType())) {
    Value old = LoadOp::create(builder, value.getType(), base, offset, Value());
    value = arith::SelectOp::create(builder, std::exchange(mask, nullptr), value, old);
  }
  StoreOp::create(builder, store.getLoc(), value, base, offset, mask, stride);
}

void LaneMapper::mapAdd(AddOp add, Value mask) {
  std::optional<int64_t> stride =
      uniformity.isUniform(add.getBase()) ? uniformity.strideOf(add.getOffset()) : std::nullopt;
  Value base = scalarOf(add.getBase()), offset = scalarOf(add.getOffset());
  if (Value part = diverted.lookup(add)) {
    IncreaseOp::create(builder, part, zeroWhereIdle(add.getValue(), mask));
  } else if (stride == 0 && add.getSharing() != array::Sharing::Unknown) {
    Value sum = vector::ReductionOp::create(builder, vector::CombiningKind::ADD, zeroWhereIdle(add.getValue(), mask));
    AddOp::create(builder, add.getLoc(), sum, base, offset, add.getSharing());
  } else if (stride && add.getSharing() == array::Sharing::Owned) {
    Value old =
        LoadOp::create(builder, vectorType(add.getScalarType()), base, offset, mask, /*invariant=*/false, *stride);
    StoreOp::create(builder, buildSum(builder, old, vectorOf(add.getValue())), base, offset, mask, *stride);
  } else {
    mapLaneByLane(add, mask);
  }
}

/// How to find the one value of a register that decides an atomic minimum or maximum.
static std::optional<vector::CombiningKind> reductionFor(AtomicOp atomic) {
  using Kind = vector::CombiningKind;
  bool isFloat = isa<FloatType>(atomic.getType());
  switch (atomic.getKind()) {
  case array::AtomicKind::Min:
    return isFloat ? Kind::MINNUMF : Kind::MINSI;
  case array::AtomicKind::Max:
    return isFloat ? Kind::MAXNUMF : Kind::MAXSI;
  case array::AtomicKind::UnsignedMin:
    return Kind::MINUI;
  case array::AtomicKind::UnsignedMax:
    return Kind::MAXUI;
  default:
    return std::nullopt;
  }
}

void LaneMapper::mapAtomic(AtomicOp atomic, Value mask) {
  auto reduction = reductionFor(atomic);
  if (!reduction || !atomic.use_empty() || isHalf(atomic.getType()) ||
      !uniformity.areUniform({atomic.getBase(), atomic.getOffset()}))
    return mapLaneByLane(atomic, mask);
  Value values = vectorOf(atomic.getValue());
  if (mask)
    values =
        arith::SelectOp::create(builder, mask, values, broadcast(builder.neutral(atomic.getKind(), atomic.getType())));
  Value extreme = vector::ReductionOp::create(builder, *reduction, values);
  AtomicOp::create(builder, atomic.getLoc(), atomic.getKind(), extreme, scalarOf(atomic.getBase()),
                   scalarOf(atomic.getOffset()));
}

Value LaneMapper::vectorOf(Value value) {
  std::optional<int64_t> stride = uniformity.strideOf(value);
  if (!stride)
    return mapping.lookup(value);
  if (*stride == 1 && known.first && known.first.getType() == value.getType()) {
    Value distance = builder.createOrFold<arith::SubIOp>(scalarOf(value), known.first);
    return arith::AddIOp::create(builder, known.run, broadcast(distance));
  }
  Value first = broadcast(scalarOf(value));
  return *stride == 0 ? first : arith::AddIOp::create(builder, first, laneNumbers(value.getType(), *stride));
}

Value LaneMapper::broadcast(Value scalar) {
  return vector::BroadcastOp::create(builder, vectorType(scalar.getType()), scalar);
}

Value LaneMapper::zeros(Type scalar) {
  return broadcast(arith::ConstantOp::create(builder, builder.getZeroAttr(scalar)));
}

Value LaneMapper::laneNumbers(Type type, int64_t stride) {
  SmallVector<Attribute> numbers;
  for (int64_t lane = 0; lane < lanes; ++lane)
    numbers.push_back(builder.getIntegerAttr(type, lane * stride));
  return arith::ConstantOp::create(builder, DenseElementsAttr::get(vectorType(type), numbers));
}

Value LaneMapper::firstLanes(Value count) {
  Type type = builder.getI32Type();
  Value limit = broadcast(builder.cast(count, type));
  return builder.named(arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, laneNumbers(type), limit), "active");
}

Value LaneMapper::orAllLanes(Value mask) { return mask ? mask : broadcast(builder.constant(1, builder.getI1Type())); }

Value LaneMapper::narrow(Value mask, Value condition, bool holds) {
  if (!holds)
    condition = arith::XOrIOp::create(builder, condition, orAllLanes(nullptr));
  return mask ? arith::AndIOp::create(builder, mask, condition) : condition;
}

Value LaneMapper::any(Value mask) { return vector::ReductionOp::create(builder, vector::CombiningKind::OR, mask); }

Value LaneMapper::zeroWhereIdle(Value value, Value mask) {
  Value vector = vectorOf(value);
  return mask ? arith::SelectOp::create(builder, mask, vector, zeros(value.getType())) : vector;
}

} // namespace kernelc::machine
