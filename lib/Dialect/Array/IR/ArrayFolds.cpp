// Folds and canonical forms. Each gives what the op would at run time.

#include "kernelc/Dialect/Array/IR/ArrayOps.h"
#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace kernelc::array;

LogicalResult ExtentOp::canonicalize(ExtentOp op, PatternRewriter &rewriter) {
  if (!op.getView().getDefiningOp() || op.getView().getDefiningOp()->getNumRegions() != 0)
    return failure();
  rewriter.replaceOp(op, buildExtent(rewriter, op.getLoc(), op.getView(), op.getAxis(), op.getType()));
  return success();
}

/// Reads a constant table of scalars.
OpFoldResult LoadOp::fold(FoldAdaptor adaptor) {
  auto view = getView().getDefiningOp<StorageViewOp>();
  if (!view || !llvm::all_of(adaptor.getIndices(), llvm::IsaAndPresentPred<IntegerAttr>))
    return {};
  StorageOp table = view.lookUp();
  std::optional<ArrayRef<int8_t>> bytes = table.getBytes();
  if (!bytes)
    return {};

  int64_t position = 0;
  for (auto [index, extent] : llvm::zip(adaptor.getIndices(), table.getShape())) {
    APInt number = cast<IntegerAttr>(index).getValue();
    if (number.uge(extent))
      return {};
    position = position * extent + number.getSExtValue();
  }
  int64_t size = byteSize(getType());
  uint64_t word = 0;
  std::memcpy(&word, &(*bytes)[position * size], size);
  APInt bits(getType().getIntOrFloatBitWidth(), word);
  if (auto type = dyn_cast<FloatType>(getType()))
    return FloatAttr::get(type, APFloat(type.getFloatSemantics(), bits));
  return IntegerAttr::get(getType(), bits);
}

static LogicalResult eraseIfTrue(Operation *op, Value condition, PatternRewriter &rewriter) {
  if (!matchPattern(condition, m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  return eraseIfTrue(op, op.getCondition(), rewriter);
}

LogicalResult AssumeOp::canonicalize(AssumeOp op, PatternRewriter &rewriter) {
  return eraseIfTrue(op, op.getCondition(), rewriter);
}

OpFoldResult DivOp::fold(FoldAdaptor adaptor) {
  auto lhs = dyn_cast_or_null<IntegerAttr>(adaptor.getLhs()), rhs = dyn_cast_or_null<IntegerAttr>(adaptor.getRhs());
  if (rhs && rhs.getValue().ule(1))
    return getLhs();
  if (!lhs || !rhs)
    return {};
  APInt dividend = lhs.getValue();
  return IntegerAttr::get(getType(), getIsUnsigned() ? dividend.udiv(rhs.getValue()) : dividend.sdiv(rhs.getValue()));
}

OpFoldResult RemOp::fold(FoldAdaptor adaptor) {
  auto lhs = dyn_cast_or_null<IntegerAttr>(adaptor.getLhs()), rhs = dyn_cast_or_null<IntegerAttr>(adaptor.getRhs());
  if (rhs && rhs.getValue().ule(1))
    return IntegerAttr::get(getType(), 0);
  if (!lhs || !rhs)
    return {};
  APInt dividend = lhs.getValue();
  return IntegerAttr::get(getType(), getIsUnsigned() ? dividend.urem(rhs.getValue()) : dividend.srem(rhs.getValue()));
}

OpFoldResult ToIntegerOp::fold(FoldAdaptor adaptor) {
  auto value = dyn_cast_or_null<FloatAttr>(adaptor.getValue());
  if (!value)
    return {};
  // APFloat saturates, and gives zero for NaN.
  llvm::APSInt result(getType().getIntOrFloatBitWidth(), getIsUnsigned());
  bool exact = false;
  value.getValue().convertToInteger(result, APFloat::rmTowardZero, &exact);
  return IntegerAttr::get(getType(), result);
}
