#include "Checkpoints.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kernelc::grad {

/// A GPU reserves this much for every thread that it can hold.
constexpr int64_t comfortableBytes = 8 * 1024;

std::optional<CheckpointPlan> CheckpointPlan::choose(int64_t stateBytes, unsigned tripBits, bool compact) {
  for (unsigned digitBits : {4, 2, 1}) {
    int64_t count = 1 + ((1 << digitBits) - 1) * (tripBits / digitBits) + (1 << tripBits % digitBits) - 1;
    if (digitBits == 1 ? count * stateBytes <= maxCheckpointBytes : !compact && count * stateBytes <= comfortableBytes)
      return CheckpointPlan{digitBits, count};
  }
  return std::nullopt;
}

namespace {

using Values = CheckpointedLoop::Values;

/// The slot on top of the stack, and the trip that its state starts.
struct Top {
  Value slot;
  Value trip;
};

class Schedule {
public:
  Schedule(ImplicitLocOpBuilder &builder, CheckpointPlan plan, const CheckpointedLoop &loop)
      : builder(builder), plan(plan), loop(loop) {}

  Values build(Value trips, ValueRange carried) {
    auto visit = [&](OpBuilder &, Location, Value visited, ValueRange arguments) {
      Value trip = subtract(subtract(trips, constant(1)), visited);
      Top top{arguments[0], arguments[1]};
      Values state = runUpTo(trip, top);
      Values next = {subtract(top.slot, arith::ConstantIntOp::create(builder, 1, 32)),
                     subtract(trip, digitValue(math::CountTrailingZerosOp::create(builder, trip)))};
      next.append(loop.visit(trip, state, arguments.drop_front(2)));
      scf::YieldOp::create(builder, next);
    };
    Values start = {arith::ConstantIntOp::create(builder, 0, 32), constant(0)};
    llvm::append_range(start, carried);
    Value one = constant(1);
    return scf::ForOp::create(builder, start[1], trips, one, start, visit).getResults().drop_front(2);
  }

private:
  Value constant(int64_t number) { return arith::ConstantIntOp::create(builder, number, 64); }
  Value subtract(Value lhs, Value rhs) { return arith::SubIOp::create(builder, lhs, rhs); }

  /// What one counts for in the digit that holds a bit.
  Value digitValue(Value bit) {
    Value lowestBitOfDigit = arith::AndIOp::create(builder, bit, constant(64 - plan.digitBits));
    return arith::ShLIOp::create(builder, constant(1), lowestBitOfDigit);
  }

  /// Pushes checkpoints until the top one starts `trip`, and returns its state.
  Values runUpTo(Value trip, Top &top) {
    Values start = {top.slot, top.trip};
    start.append(loop.restore(top.slot));
    auto test = [&](OpBuilder &, Location, ValueRange arguments) {
      scf::ConditionOp::create(builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, arguments[1], trip),
                               arguments);
    };
    auto advance = [&](OpBuilder &, Location, Value current, ValueRange state) {
      scf::YieldOp::create(builder, loop.advance(current, state));
    };
    auto push = [&](OpBuilder &, Location, ValueRange arguments) {
      Value leadingZeros = math::CountLeadingZerosOp::create(builder, subtract(trip, arguments[1]));
      Value end = arith::AddIOp::create(builder, arguments[1], digitValue(subtract(constant(63), leadingZeros)));
      ValueRange state =
          scf::ForOp::create(builder, arguments[1], end, constant(1), arguments.drop_front(2), advance).getResults();
      Values next = {arith::AddIOp::create(builder, arguments[0], arith::ConstantIntOp::create(builder, 1, 32)), end};
      loop.save(next[0], state);
      llvm::append_range(next, state);
      scf::YieldOp::create(builder, next);
    };
    ValueRange results = scf::WhileOp::create(builder, ValueRange(start).getTypes(), start, test, push).getResults();
    top = {results[0], results[1]};
    return results.drop_front(2);
  }

  ImplicitLocOpBuilder &builder;
  CheckpointPlan plan;
  const CheckpointedLoop &loop;
};

} // namespace

Values visitTripsBackwards(ImplicitLocOpBuilder &builder, CheckpointPlan plan, Value trips,
                           const CheckpointedLoop &loop, ValueRange carried) {
  return Schedule(builder, plan, loop).build(trips, carried);
}

} // namespace kernelc::grad
