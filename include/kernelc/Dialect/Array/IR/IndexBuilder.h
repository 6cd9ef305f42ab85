/// Short names for the integer arithmetic that lowering passes build.
#pragma once

#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace kernelc {

/// Sums, differences and products are declared not to wrap.
class IndexBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Predicate = mlir::arith::CmpIPredicate;
  using Side = llvm::function_ref<llvm::SmallVector<Value>()>;

  /// Inserts before `op`, at its place in the source. What is built does not take on the name of its result.
  explicit IndexBuilder(mlir::Operation *op) : ImplicitLocOpBuilder(withoutName(op->getLoc()), op) {}
  explicit IndexBuilder(const ImplicitLocOpBuilder &other) : ImplicitLocOpBuilder(other) {}

  Value constant(int64_t number, mlir::Type type) { return array::buildInteger(*this, getLoc(), number, type); }
  Value neutral(array::AtomicKind kind, mlir::Type type) { return array::buildNeutral(*this, getLoc(), kind, type); }
  Value cast(Value value, mlir::Type type) { return array::buildIntegerCast(*this, getLoc(), value, type); }
  Value add(Value lhs, Value rhs) { return createOrFold<mlir::arith::AddIOp>(lhs, rhs, exact); }
  Value add(Value lhs, int64_t rhs) { return add(lhs, constant(rhs, lhs.getType())); }
  Value subtract(Value lhs, Value rhs) { return createOrFold<mlir::arith::SubIOp>(lhs, rhs, exact); }
  Value multiply(Value lhs, Value rhs) { return createOrFold<mlir::arith::MulIOp>(lhs, rhs, exact); }
  Value multiply(Value lhs, int64_t rhs) { return multiply(lhs, constant(rhs, lhs.getType())); }
  Value min(Value lhs, Value rhs) { return createOrFold<mlir::arith::MinSIOp>(lhs, rhs); }
  Value max(Value lhs, Value rhs) { return createOrFold<mlir::arith::MaxSIOp>(lhs, rhs); }
  Value quotient(Value lhs, Value rhs) { return createOrFold<mlir::arith::DivUIOp>(lhs, rhs); }
  Value remainder(Value lhs, Value rhs) { return createOrFold<mlir::arith::RemUIOp>(lhs, rhs); }
  Value both(Value lhs, Value rhs) { return createOrFold<mlir::arith::AndIOp>(lhs, rhs); }
  Value either(Value lhs, Value rhs) { return createOrFold<mlir::arith::OrIOp>(lhs, rhs); }
  Value compare(Predicate predicate, Value lhs, Value rhs) {
    return createOrFold<mlir::arith::CmpIOp>(predicate, lhs, rhs);
  }
  Value isZero(Value value) { return compare(Predicate::eq, value, constant(0, value.getType())); }
  Value roundDown(Value value, int64_t powerOfTwo) { return both(value, constant(-powerOfTwo, value.getType())); }
  /// How many integers lie in `lower..upper`, as an unsigned number.
  Value countRange(Value lower, Value upper, bool areUnsigned) {
    Value end = areUnsigned ? createOrFold<mlir::arith::MaxUIOp>(upper, lower) : max(upper, lower);
    return createOrFold<mlir::arith::SubIOp>(end, lower);
  }

  /// Each side builds with this builder, and gives its results.
  llvm::SmallVector<Value> branch(Value condition, Side whenTrue, Side whenFalse) {
    auto side = [&](Side fill) {
      return [this, fill](mlir::OpBuilder &, mlir::Location) { mlir::scf::YieldOp::create(*this, fill()); };
    };
    return mlir::scf::IfOp::create(*this, condition, side(whenTrue), side(whenFalse)).getResults();
  }

  /// Gives a value a name in the generated source, unless it has one.
  Value named(Value value, const llvm::Twine &name) {
    if (!llvm::isa<mlir::NameLoc>(value.getLoc()))
      value.setLoc(mlir::NameLoc::get(getStringAttr(name), value.getLoc()));
    return value;
  }

private:
  static constexpr auto exact = mlir::arith::IntegerOverflowFlags::nsw;

  static mlir::Location withoutName(mlir::Location location) {
    if (auto call = llvm::dyn_cast<mlir::CallSiteLoc>(location))
      return mlir::CallSiteLoc::get(withoutName(call.getCallee()), call.getCaller());
    auto name = llvm::dyn_cast<mlir::NameLoc>(location);
    return name ? withoutName(name.getChildLoc()) : location;
  }
};

} // namespace kernelc
