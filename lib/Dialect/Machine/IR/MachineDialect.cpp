#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kernelc::machine;

#include "kernelc/Dialect/Machine/IR/MachineDialect.cpp.inc"
#include "kernelc/Dialect/Machine/IR/MachineInterfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "kernelc/Dialect/Machine/IR/MachineTypes.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/MachineOps.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/ClusterOps.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/LaneOps.cpp.inc"

void MachineDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "kernelc/Dialect/Machine/IR/MachineTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/Machine/IR/MachineOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/Machine/IR/ClusterOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/Machine/IR/LaneOps.cpp.inc"
      >();
}

void LoadOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (!getInvariant())
    effects.emplace_back(MemoryEffects::Read::get());
}

LogicalResult BarrierOp::canonicalize(BarrierOp barrier, PatternRewriter &rewriter) {
  Operation *earlier = barrier->getPrevNode();
  while (earlier && (isMemoryEffectFree(earlier) || isa<LocalOp>(earlier)))
    earlier = earlier->getPrevNode();
  if (!isa_and_nonnull<TogetherOp>(earlier) || barrier.getThreads() <= warpSize)
    return failure();
  rewriter.eraseOp(barrier);
  return success();
}

kernelc::array::Sharing kernelc::machine::sharingOf(Operation *op) {
  if (auto atomic = dyn_cast<AtomicOp>(op))
    return atomic.getSharing();
  auto add = dyn_cast<AddOp>(op);
  return add ? add.getSharing() : array::Sharing::Unknown;
}

bool kernelc::machine::escapes(Value pointer) {
  return llvm::any_of(pointer.getUsers(), [](Operation *user) {
    auto address = dyn_cast<AddressOp>(user);
    return address && !address.getOnlyTested();
  });
}

bool kernelc::machine::roundsByLanes(Operation *op) {
  return isa<math::MathDialect>(op->getDialect()) && !isa<math::FmaOp>(op);
}

bool kernelc::machine::widensNarrowInteger(Operation *op) {
  if (!isa<arith::ExtSIOp, arith::ExtUIOp, arith::SIToFPOp, arith::UIToFPOp>(op))
    return false;
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  return (from.isInteger(8) || from.isInteger(16)) && (to.isInteger(32) || to.isF32());
}

Value kernelc::machine::buildSum(ImplicitLocOpBuilder &builder, Value lhs, Value rhs) {
  if (isa<FloatType>(getElementTypeOrSelf(lhs)))
    return arith::AddFOp::create(builder, lhs, rhs);
  return arith::AddIOp::create(builder, lhs, rhs);
}

Operation *kernelc::machine::enclosingLoop(Operation *op, StringRef mark) {
  while (op && !op->hasAttr(mark))
    op = op->getParentOp();
  return op;
}
