#include "kernelc/Analysis/Size.h"

#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc {

constexpr int64_t maxCost = 1 << 30;
constexpr int64_t assumedTrips = 256;
constexpr int64_t slowOpCost = 16;
constexpr int64_t opaqueCost = 64;

int64_t sizeOf(Operation *op) {
  int64_t size = 0;
  op->walk([&](Operation *) { ++size; });
  return size;
}

bool hasSlowPath(Operation *op) {
  if (!isa<arith::DivFOp, arith::RemFOp, math::SqrtOp, math::PowFOp, math::SinOp, math::CosOp, math::TanOp>(op))
    return false;
  auto function = op->getParentOfType<machine::FuncOp>();
  return !function || !function.getFastmath();
}

bool containsSlowPath(Operation *op) {
  return op->walk([](Operation *nested) { return WalkResult(success(!hasSlowPath(nested))); }).wasInterrupted();
}

std::optional<int64_t> constantTrips(scf::ForOp loop) {
  APInt lower, upper;
  if (!matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)) || !matchPattern(loop.getStep(), m_One()))
    return std::nullopt;
  bool runs = loop.getUnsignedCmp() ? lower.ult(upper) : lower.slt(upper);
  return runs ? int64_t((upper - lower).getLimitedValue(INT64_MAX)) : 0;
}

static bool isSlow(Operation *op) {
  if (isa<math::MathDialect>(op->getDialect()))
    return !isa<math::FmaOp, math::AbsFOp, math::AbsIOp, math::FloorOp, math::CeilOp, math::IsNaNOp>(op);
  return isa<arith::DivFOp, arith::RemFOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, array::DivOp,
             array::RemOp, array::AtomicOp, array::CompareAndSwapOp>(op);
}

int64_t costOf(Operation *op) {
  int64_t cost = isa<array::NativeCallOp, array::WholeViewOpInterface>(op) ? opaqueCost : isSlow(op) ? slowOpCost : 1;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      cost = std::min(cost + costOf(&nested), maxCost);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    cost *= std::min(constantTrips(loop).value_or(assumedTrips), maxCost);
  else if (auto each = dyn_cast<tile::EachOp>(op))
    cost *= llvm::product_of(each.getShape());
  else if (isa<scf::WhileOp>(op))
    cost *= assumedTrips;
  return std::min(cost, maxCost);
}

} // namespace kernelc
