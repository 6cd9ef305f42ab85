#include "Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::irgen {

namespace scf = mlir::scf;
using sema::Op;

static bool mayStopEarly(const sema::Loop &loop) { return loop.body.flow.breaks || loop.body.flow.returns; }

llvm::SmallVector<Slot> FunctionEmitter::carriedSlots(const sema::Loop &loop) {
  llvm::SmallVector<Slot> carried;
  auto carry = [&](Slot first, unsigned count) { llvm::append_range(carried, llvm::seq(first, first + count)); };
  for (const sema::Variable *variable : loop.carried)
    carry(variables.lookup(variable), valueCount(variable->type));
  if (loop.body.flow.returns) {
    carry(hasReturned, 1);
    carry(result, valueCount(function.result));
  }
  return carried;
}

Values FunctionEmitter::readAll(llvm::ArrayRef<Slot> carried) {
  return Values(llvm::map_range(carried, [&](Slot slot) { return slots.read(slot); }));
}

void FunctionEmitter::receive(llvm::ArrayRef<Slot> carried, mlir::ValueRange values) {
  for (auto [slot, value] : llvm::zip_equal(carried, values)) {
    if (auto argument = llvm::dyn_cast<mlir::BlockArgument>(value))
      argument.setLoc(slots.named(slot, argument.getLoc()));
    slots.bind(slot, value);
  }
}

void FunctionEmitter::emitTrip(const sema::Loop &loop, std::optional<Slot> stop) {
  llvm::SaveAndRestore deeper(regionDepth, regionDepth + 1);
  llvm::SaveAndRestore inner(frame, Frame{slots.add(builder.getI1Type(), "skip"), false, stop});
  emitStatements(loop.body.statements);
}

void FunctionEmitter::emitWhileLoop(const sema::Loop &loop, SourceLoc loc, std::optional<Slot> counter,
                                    llvm::function_ref<Value(Value)> condition, Emit startTrip) {
  llvm::SmallVector<Slot> carried = carriedSlots(loop);
  if (counter)
    carried.insert(carried.begin(), *counter);
  std::optional<Slot> stop;
  if (mayStopEarly(loop))
    stop = carried.emplace_back(slots.add(builder.getI1Type(), "stop"));
  if (!module.admitRegion(loc, regionDepth, carried.size()))
    return;

  builder.moveTo(loc);
  Values initial = readAll(carried);
  auto op = scf::WhileOp::create(builder, mlir::ValueRange(initial).getTypes(), initial, nullptr, nullptr);
  builder.setInsertionPointToEnd(op.getBeforeBody());
  receive(carried, op.getBeforeArguments());
  Value goesOn = condition(stop ? builder.negation(slots.read(*stop)) : Value());
  scf::ConditionOp::create(builder, goesOn, op.getBeforeArguments());

  builder.setInsertionPointToEnd(op.getAfterBody());
  receive(carried, op.getAfterArguments());
  // A trip starts only while the flags are down.
  if (stop)
    slots.write(*stop, builder.constant(ScalarKind::Bool, 0).value);
  if (loop.body.flow.returns)
    slots.write(hasReturned, slots.read(*stop));
  startTrip();
  emitTrip(loop, stop);
  builder.moveTo(loc);
  scf::YieldOp::create(builder, readAll(carried));

  builder.setInsertionPointAfter(op);
  receive(carried, op.getResults());
  if (loop.body.flow.returns)
    leave(hasReturned, /*stopsLoop=*/true);
}

void FunctionEmitter::emitStmt(const sema::While &loop, const sema::Stmt &stmt) {
  auto condition = [&](Value isRunning) {
    if (!isRunning)
      return emitScalar(*loop.condition).value;
    if (const auto *constant = loop.condition->as<sema::Constant>(); constant && constant->scalars.front())
      return isRunning;
    return branch(
               stmt.loc, isRunning, [&] { return emit(*loop.condition); },
               [&] { return Values{builder.constant(ScalarKind::Bool, 0).value}; })
        .front();
  };
  emitWhileLoop(loop, stmt.loc, std::nullopt, condition, [] {});
}

void FunctionEmitter::emitStmt(const sema::For &loop, const sema::Stmt &stmt) {
  Trips trips = emitTrips(loop);
  if (!mayStopEarly(loop))
    return emitCountedLoop(loop, trips, stmt.loc);

  ScalarKind kind = trips.first.kind;
  Slot counter = slots.add(builder.scalarType(kind), trips.step ? "trip" : loop.counter->name);
  slots.write(counter, trips.first.value);
  auto condition = [&](Value isRunning) {
    return builder.both(isRunning, builder.apply(Op::Less, {{slots.read(counter), kind}, trips.limit}).value);
  };
  emitWhileLoop(loop, stmt.loc, counter, condition, [&] {
    Scalar trip{slots.read(counter), kind};
    bindCounter(loop, trips, trip, /*isInductionVariable=*/false);
    slots.write(counter, builder.apply(Op::Add, {trip, builder.constant(kind, 1)}).value);
  });
}

void FunctionEmitter::emitCountedLoop(const sema::For &loop, const Trips &trips, SourceLoc loc) {
  llvm::SmallVector<Slot> carried = carriedSlots(loop);
  if (!module.admitRegion(loc, regionDepth, carried.size()))
    return;
  builder.moveTo(loc);
  ScalarKind kind = trips.first.kind;
  Value one = builder.constant(kind, 1).value;
  auto leaveEmpty = [](mlir::OpBuilder &, mlir::Location, Value, mlir::ValueRange) {};
  auto op = scf::ForOp::create(builder, trips.first.value, trips.limit.value, one, readAll(carried), leaveEmpty,
                               /*unsignedCmp=*/sema::isUnsigned(kind));
  builder.setInsertionPointToEnd(op.getBody());
  receive(carried, op.getRegionIterArgs());
  bindCounter(loop, trips, {op.getInductionVar(), kind}, /*isInductionVariable=*/true);
  emitTrip(loop, std::nullopt);
  builder.moveTo(loc);
  scf::YieldOp::create(builder, readAll(carried));
  builder.setInsertionPointAfter(op);
  receive(carried, op.getResults());
}

/// Loops count in 32 or 64 bits.
static ScalarKind countingKind(ScalarKind kind, bool needs64Bits) {
  if (needs64Bits && sema::bitWidth(kind) < 64)
    return ScalarKind::I64;
  return sema::bitWidth(kind) < 32 ? ScalarKind::I32 : kind;
}

FunctionEmitter::Trips FunctionEmitter::emitTrips(const sema::For &loop) {
  ScalarKind counter = loop.counter->type->scalar;
  ScalarKind step = loop.step ? loop.step->type->scalar : counter;
  bool needs64Bits = sema::bitWidth(counter) == 64 || sema::bitWidth(step) == 64;
  Trips trips;
  trips.first = trips.begin = builder.convert(emitScalar(*loop.begin), countingKind(counter, needs64Bits));
  trips.limit = trips.end = builder.convert(emitScalar(*loop.end), countingKind(counter, needs64Bits));
  if (!loop.step)
    return trips;

  Scalar written = emitScalar(*loop.step);
  builder.moveTo(loop.step->loc);
  std::optional<int64_t> known = constantValue(written.value);
  if (known.value_or(0) == 0)
    builder.check(array::CheckKind::Shape, builder.convert(written, ScalarKind::Bool).value,
                  "the step of this loop is zero");
  trips.step = builder.convert(written, countingKind(step, needs64Bits));
  trips.ascends = sema::isUnsigned(step) || known
                      ? builder.constant(ScalarKind::Bool, sema::isUnsigned(step) || *known > 0).value
                      : builder.apply(Op::Greater, {written, builder.constant(step, 0)}).value;
  trips.limit = countTrips(trips);
  trips.first = builder.constant(trips.limit.kind, 0);
  return trips;
}

/// Unsigned, since the distance between the bounds may not fit their own type.
Scalar FunctionEmitter::countTrips(const Trips &trips) {
  ScalarKind kind = sema::bitWidth(trips.begin.kind) == 64 ? ScalarKind::U64 : ScalarKind::U32;
  Value low = builder.select(trips.ascends, trips.begin.value, trips.end.value);
  Value high = builder.select(trips.ascends, trips.end.value, trips.begin.value);
  Value backwards = builder.createOrFold<mlir::arith::SubIOp>(builder.constant(kind, 0).value, trips.step->value);
  Value stride = builder.select(trips.ascends, trips.step->value, backwards);

  Scalar one = builder.constant(kind, 1);
  Scalar span = builder.apply(Op::Sub, {builder.apply(Op::Sub, {{high, kind}, {low, kind}}), one});
  Value laterTrips = array::DivOp::create(builder, span.value, stride, /*isUnsigned=*/true);
  Value count = builder.apply(Op::Add, {{laterTrips, kind}, one}).value;
  Value runs = builder.apply(Op::Less, {{low, trips.begin.kind}, {high, trips.begin.kind}}).value;
  return {builder.select(runs, count, builder.constant(kind, 0).value), kind};
}

void FunctionEmitter::bindCounter(const sema::For &loop, const Trips &trips, Scalar trip, bool isInductionVariable) {
  builder.moveTo(loop.counter->loc);
  Scalar position =
      trips.step ? builder.apply(Op::Add, {trips.begin, builder.apply(Op::Mul, {trip, *trips.step})}) : trip;
  Scalar counter = builder.convert(position, loop.counter->type->scalar);
  Slot slot = declare(*loop.counter);
  if (isInductionVariable)
    receive(slot, counter.value);
  else
    slots.bind(slot, counter.value);

  std::optional<int64_t> ascends = trips.step ? constantValue(trips.ascends) : 1;
  if (!ascends || (isInductionVariable && counter.value == trip.value))
    return;
  // Analyses see the counter where it is used, and that is in the counting type.
  position = builder.convert(counter, position.kind);
  array::AssumeOp::create(builder,
                          builder.apply(*ascends ? Op::GreaterEqual : Op::LessEqual, {position, trips.begin}).value);
  array::AssumeOp::create(builder, builder.apply(*ascends ? Op::Less : Op::Greater, {position, trips.end}).value);
}

} // namespace kernelc::irgen
