// Builders, accessors and verifiers.

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

using namespace mlir;
using namespace kernelc::array;

static LogicalResult verifyOnePerAxis(Operation *op, ViewType view, size_t count, StringRef what) {
  if (count == view.getRank())
    return success();
  return op->emitOpError() << "has " << count << " " << what << " for a view of rank " << view.getRank();
}

static LogicalResult verifyAxis(Operation *op, ViewType view, unsigned axis) {
  if (axis < view.getRank())
    return success();
  return op->emitOpError() << "names axis " << axis << " of a view of rank " << view.getRank();
}

LogicalResult kernelc::array::verifyAccess(Operation *op) {
  auto access = cast<AccessOpInterface>(op);
  return verifyOnePerAxis(op, access.getView().getType(), access.getIndices().size(), "indices");
}

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name) {
  state.getOrAddProperties<Properties>().sym_name = builder.getStringAttr(name);
  state.addRegion()->emplaceBlock();
}

GridOp KernelOp::getGrid() { return cast<GridOp>(getBody()->back()); }

SmallVector<int32_t> KernelOp::getUserAxes() {
  if (std::optional<ArrayRef<int32_t>> order = getAxisOrder())
    return SmallVector<int32_t>(*order);
  return llvm::to_vector_of<int32_t>(llvm::seq(getGrid().getBody()->getNumArguments()));
}

LogicalResult KernelOp::verifyRegions() {
  if (getBody()->empty() || !isa<GridOp>(getBody()->back()))
    return emitOpError("must end with a grid");
  for (BlockArgument argument : getBody()->getArguments())
    if (isa<ViewType>(argument.getType()) && llvm::count_if(argument.getUsers(), llvm::IsaPred<ShapedOp>) != 1)
      return emitOpError() << "must shape argument " << argument.getArgNumber() << " once";
  return success();
}

void GridOp::build(OpBuilder &, OperationState &state, ValueRange lower, ValueRange upper) {
  state.addOperands(lower);
  state.addOperands(upper);
  Block &body = state.addRegion()->emplaceBlock();
  for (Value bound : lower)
    body.addArgument(bound.getType(), state.location);
}

LogicalResult GridOp::verify() {
  if (getLower().getTypes() != getUpper().getTypes() || getLower().getTypes() != getBody()->getArgumentTypes())
    return emitOpError("needs bounds and an index of one type for each axis");
  return success();
}

LogicalResult ShapedOp::verify() {
  if (!isa<BlockArgument>(getSource()))
    return emitOpError("applies to a kernel's argument");
  return verifyOnePerAxis(*this, getType(), getExtents().size(), "extents");
}

LogicalResult StorageOp::verify() {
  std::optional<ArrayRef<int8_t>> bytes = getBytes();
  if (bytes && int64_t(bytes->size()) != llvm::product_of(getShape()) * getType().getElementSize())
    return emitOpError("has bytes that do not fill its shape");
  return verifyOnePerAxis(*this, getType(), getShape().size(), "extents");
}

LogicalResult StorageViewOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto storage = symbols.lookupNearestSymbolFrom<StorageOp>(*this, getStorageAttr());
  return storage && storage.getType() == getType() ? success() : emitOpError("must name a storage of its type");
}

StorageOp StorageViewOp::lookUp() { return SymbolTable::lookupNearestSymbolFrom<StorageOp>(*this, getStorageAttr()); }

LogicalResult LocalOp::verify() { return verifyOnePerAxis(*this, getType(), getShape().size(), "extents"); }

LogicalResult FromAddressOp::verify() { return verifyOnePerAxis(*this, getType(), getExtents().size(), "extents"); }

void PickOp::build(OpBuilder &builder, OperationState &state, Value source, unsigned axis, Value index) {
  auto view = cast<ViewType>(source.getType());
  build(builder, state, builder.getType<ViewType>(view.getElementType(), view.getRank() - 1), source, axis, index);
}

LogicalResult PickOp::verify() {
  ViewType source = getSource().getType();
  if (getType().getRank() + 1 != source.getRank() || getType().getElementType() != source.getElementType())
    return emitOpError("must give its source's type with one axis fewer");
  return verifyAxis(*this, source, getAxis());
}

LogicalResult SliceOp::verify() { return verifyAxis(*this, getType(), getAxis()); }

LogicalResult FieldOp::verify() {
  ViewType source = getSource().getType();
  if (!isa<RecordType>(source.getElementType()) || isa<RecordType>(getType().getElementType()))
    return emitOpError("must turn records into scalars");
  int64_t offset = getOffsetAttr().getInt(), size = getType().getElementSize();
  if (offset % size != 0 || offset + size * llvm::product_of(getShape()) > source.getElementSize())
    return emitOpError("must be aligned, and lie within the record");
  return verifyOnePerAxis(*this, getType(), source.getRank() + getShape().size(), "axes");
}

LogicalResult ExtentOp::verify() { return verifyAxis(*this, getView().getType(), getAxis()); }

void LoadOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (!getInvariant())
    effects.emplace_back(MemoryEffects::Read::get(), &getViewMutable());
}

LogicalResult CheckOp::verify() {
  if (getValues().size() > 3)
    return emitOpError("reports at most three values");
  return success();
}

LogicalResult PrintOp::verify() {
  if (getTexts().size() != getValues().size() + 1 || getIsUnsigned().size() != getValues().size())
    return emitOpError("needs a text on both sides of each value, and a signedness for each");
  return success();
}
