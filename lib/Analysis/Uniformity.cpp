#include "kernelc/Analysis/Uniformity.h"

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc {

/// Greater strides count as varying, so that no lane's distance from the first can overflow.
constexpr int64_t maxStride = 1 << 20;

Uniformity::Uniformity(BlockArgument index, Given given) : index(index), given(std::move(given)) {
  strides[index] = 1;
  analyze(*index.getOwner());
}

std::optional<int64_t> Uniformity::strideOf(Value value) const { return strides.lookup_or(value, Stride(0)); }

bool Uniformity::areUniform(ValueRange values) const {
  return llvm::all_of(values, [&](Value value) { return isUniform(value); });
}

bool Uniformity::merge(ValueRange targets, ValueRange sources) {
  bool changed = false;
  for (auto [target, source] : llvm::zip_equal(targets, sources)) {
    Stride incoming = strideOf(source);
    Stride &stride = strides.try_emplace(target, incoming).first->second;
    if (stride && stride != incoming) {
      stride = std::nullopt;
      changed = true;
    }
  }
  return changed;
}

void Uniformity::setVarying(ValueRange values) {
  for (Value value : values)
    strides[value] = std::nullopt;
}

void Uniformity::analyze(Block &block) {
  for (Operation &op : block)
    analyze(&op);
}

void Uniformity::analyze(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        analyze(block);
        merge(op->getResults(), block.getTerminator()->getOperands());
      }
    }
    if (!isUniform(branch.getCondition()))
      setVarying(op->getResults());
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    strides[loop.getInductionVar()] = isUniform(loop.getStep()) ? strideOf(loop.getLowerBound()) : std::nullopt;
    merge(loop.getRegionIterArgs(), loop.getInitArgs());
    do
      analyze(*loop.getBody());
    while (merge(loop.getRegionIterArgs(), loop.getYieldedValues()));
    merge(op->getResults(), loop.getRegionIterArgs());
    if (!areUniform({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()}))
      setVarying(op->getResults());
  } else if (auto repeat = dyn_cast<scf::WhileOp>(op)) {
    merge(repeat.getBeforeArguments(), repeat.getInits());
    do {
      analyze(*repeat.getBeforeBody());
      merge(repeat.getAfterArguments(), repeat.getConditionOp().getArgs());
      analyze(*repeat.getAfterBody());
    } while (merge(repeat.getBeforeArguments(), repeat.getYieldOp().getOperands()));
    merge(op->getResults(), repeat.getAfterArguments());
    if (!isUniform(repeat.getConditionOp().getCondition()))
      setVarying(op->getResults());
  } else {
    for (Value result : op->getResults())
      strides[result] = strideOfResult(op);
  }
}

Uniformity::Stride Uniformity::strideOfResult(Operation *op) const {
  // Each point has its own local arrays, and gets its own answer from an atomic or from native code.
  if (hasEffect<MemoryEffects::Allocate>(op) || hasEffect<MemoryEffects::Write>(op) || isa<array::NativeCallOp>(op))
    return std::nullopt;
  if (areUniform(op->getOperands()) && !op->hasAttr(machine::staysInLanesMark))
    return 0;
  if (auto known = given.find(op->getResult(0)); known != given.end())
    return known->second;
  Type type = op->getResult(0).getType();
  if ((!type.isInteger(32) && !type.isInteger(64)) ||
      llvm::any_of(op->getOperands(), [&](Value operand) { return isVarying(operand); }))
    return std::nullopt;

  int64_t first = strideOf(op->getOperands().front()).value_or(0);
  int64_t last = strideOf(op->getOperands().back()).value_or(0);
  APInt constant;
  bool byConstant = matchPattern(op->getOperands().back(), m_ConstantInt(&constant));
  Stride stride;
  if (isa<arith::AddIOp>(op))
    stride = first + last;
  else if (isa<arith::SubIOp>(op))
    stride = first - last;
  else if (isa<arith::MulIOp>(op) && byConstant && constant.isSignedIntN(32))
    stride = first * constant.getSExtValue();
  else if (isa<arith::ShLIOp>(op) && byConstant && constant.ult(32))
    stride = first * (int64_t{1} << constant.getZExtValue());
  else if (isa<arith::SelectOp>(op) && first == 0 && strideOf(op->getOperand(1)) == last)
    stride = last;
  // Extending keeps a stride only if the first lane, which may be idle, has not wrapped.
  else if (isa<arith::TruncIOp, machine::WidenOp>(op) || (isa<arith::ExtSIOp>(op) && op->getOperand(0) == index))
    stride = first;
  return stride && std::abs(*stride) <= maxStride ? stride : std::nullopt;
}

SmallVector<Value> splitIntoTerms(Value condition, bool isConjunction, const Uniformity &uniformity) {
  constexpr size_t maxParts = 32;
  SetVector<Value> parts;
  SmallVector<Value> terms;
  parts.insert(condition);
  for (size_t next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    bool isChain = isConjunction ? isa_and_nonnull<arith::AndIOp>(op) : isa_and_nonnull<arith::OrIOp>(op);
    if (isChain && !uniformity.isUniform(parts[next]) && parts.size() < maxParts)
      parts.insert_range(op->getOperands());
    else
      terms.push_back(parts[next]);
  }
  return terms;
}

Uniformity alongJammedRow(BlockArgument index) {
  Uniformity::Given clamps;
  index.getOwner()->walk([&](Operation *op) {
    if (op->hasAttr(machine::passedOperandMark))
      clamps[op->getResult(0)] = 1;
  });
  return Uniformity(index, std::move(clamps));
}

} // namespace kernelc
