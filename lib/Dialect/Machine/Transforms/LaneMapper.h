/// Rewrites the code of one grid point into code for a SIMD register's worth of them.
///
/// A uniform or strided value stays a scalar, that of the first lane, and a varying one becomes a vector. A mask says
/// which lanes are at work, and a null mask that all are. Code is skipped when no lane would run it, so uniform loads,
/// stores, checks and divisions need no mask. Idle lanes compute rubbish, and touch no memory.
#pragma once

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace kernelc::machine {

/// On the terminator of a branch's side: it may as well run when no lane takes it, which saves the test.
constexpr llvm::StringLiteral harmlessSideMark = "machine.harmless_side";
/// On a branch: its condition is false in every idle lane, and so serves as the first side's mask.
constexpr llvm::StringLiteral failsInIdleLanesMark = "machine.fails_in_idle_lanes";

/// The sum or difference that `widen` extends, if that does not wrap. It may as well be taken in the wider type.
mlir::Operation *exactSumUnder(WidenOp widen);
mlir::Value buildWideSum(IndexBuilder &builder, WidenOp widen, mlir::Value lhs, mlir::Value rhs);

class LaneMapper {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value>;

  /// Every `scf.for` in the code must have uniform bounds.
  LaneMapper(IndexBuilder &builder, const Uniformity &uniformity, int64_t lanes)
      : builder(builder), uniformity(uniformity), lanes(lanes) {}

  /// Emits a loop's body, at the builder's place, for the points from `first` on.
  void mapPoints(mlir::scf::ForOp loop, Value first, Value mask);

  /// The lanes are to increase their parts of `sum`, in place of the add.
  void divert(mlir::Operation *add, Value sum) { diverted[add] = sum; }

  /// The mask of the first `count` lanes, where that is at most all of them.
  Value firstLanes(Value count);
  Value broadcast(Value scalar);
  Value laneNumbers(mlir::Type type, int64_t stride = 1);

  /// `run` holds the consecutive integers from `first` on. Other such runs are to be made from it.
  void countFrom(Value first, Value run) { known = {first, run}; }

private:
  void mapBlock(mlir::Block &block, Value mask);
  void mapOp(mlir::Operation *op, Value mask);
  void mapScalar(mlir::Operation *op, Value mask);
  Value widenFirstLane(WidenOp widen);
  void mapElementwise(mlir::Operation *op);
  void mapLaneByLane(mlir::Operation *op, Value mask);
  void mapCheck(array::CheckOp check, Value mask);

  // Memory.
  struct Place {
    Value base;
    Value offset;
    int64_t stride = 1;
  };
  /// Whether each lane has its own copy of the array: one from outside the loop is shared by them.
  bool isLocal(Value base) const { return base.getDefiningOp<LocalOp>() && uniformity.isVarying(base); }
  Place placeOf(AccessOpInterface access);
  void mapLoad(LoadOp load, Value mask);
  void mapStore(StoreOp store, Value mask);
  void mapAdd(AddOp add, Value mask);
  void mapAtomic(AtomicOp atomic, Value mask);

  // Control flow.
  void mapBranch(mlir::scf::IfOp branch, Value mask);
  void mapOneSide(mlir::scf::IfOp branch, Value takesFirst, Value mask);
  void mapDivergentBranch(mlir::scf::IfOp branch, Value mask);
  Values mapSideIfAny(mlir::scf::IfOp branch, mlir::Block &side, Value mask);
  void mapFor(mlir::scf::ForOp loop, Value mask);
  void mapWhile(mlir::scf::WhileOp loop, Value mask);
  /// The sources, each as a scalar or a vector according to what its target is.
  Values passedTo(mlir::ValueRange targets, mlir::ValueRange sources);
  void bind(mlir::ValueRange originals, mlir::ValueRange replacements);

  // Values.
  mlir::VectorType vectorType(mlir::Type scalar) const { return mlir::VectorType::get(lanes, scalar); }
  Value scalarOf(Value value) { return mapping.lookupOrDefault(value); }
  Value vectorOf(Value value);
  Value zeros(mlir::Type scalar);
  Value orAllLanes(Value mask);
  Value narrow(Value mask, Value condition, bool holds = true);
  Value any(Value mask);
  Value zeroWhereIdle(Value value, Value mask);

  IndexBuilder &builder;
  const Uniformity &uniformity;
  int64_t lanes;
  mlir::IRMapping mapping;
  Value pointIndex;
  struct {
    Value first, run;
  } known;
  llvm::DenseMap<mlir::Operation *, Value> diverted;
};

} // namespace kernelc::machine
