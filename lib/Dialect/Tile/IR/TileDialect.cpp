#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace kernelc::tile;

#include "kernelc/Dialect/Tile/IR/TileDialect.cpp.inc"
#include "kernelc/Dialect/Tile/IR/TileEnums.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Tile/IR/TileOps.cpp.inc"

void TileDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/Tile/IR/TileOps.cpp.inc"
      >();
}

SmallVector<int64_t> kernelc::tile::reducedShape(ArrayRef<int64_t> shape, std::optional<uint32_t> axis) {
  SmallVector<int64_t> reduced(shape);
  for (auto [number, extent] : llvm::enumerate(reduced))
    if (!axis || number == *axis)
      extent = 1;
  return reduced;
}

static LogicalResult require(Operation *op, bool holds, StringRef what) {
  return holds ? success() : op->emitOpError(what);
}

static LogicalResult verifyAlongAxis(Operation *op, std::optional<uint32_t> axis, bool reduces) {
  ArrayRef<int64_t> shape = shapeOf(op->getOperand(0)), result = shapeOf(op->getResult(0));
  if (axis && *axis >= shape.size())
    return op->emitOpError("names an axis that its tile lacks");
  return require(op, reduces ? result == ArrayRef(reducedShape(shape, axis)) : result == shape,
                 "has a result of the wrong shape");
}

static LogicalResult verifyWindow(Operation *op, Value tile, kernelc::array::ViewType view, ValueRange offsets) {
  return require(op,
                 view.getRank() == shapeOf(tile).size() && view.getElementType() == getElementTypeOrSelf(tile) &&
                     (offsets.empty() || offsets.size() == view.getRank()),
                 "needs an array of the tile's rank and element type, and no offsets or one an axis");
}

void EachOp::build(OpBuilder &builder, OperationState &state, ArrayRef<int64_t> shape,
                   function_ref<SmallVector<Value>(ValueRange)> body) {
  state.getOrAddProperties<Properties>().shape = builder.getDenseI64ArrayAttr(shape);
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(state.addRegion(), {}, SmallVector<Type>(shape.size(), builder.getI32Type()),
                                     SmallVector<Location>(shape.size(), builder.getUnknownLoc()));
  SmallVector<Value> elements = body(block->getArguments());
  YieldOp::create(builder, state.location, elements);
  for (Value element : elements)
    state.addTypes(RankedTensorType::get(shape, element.getType()));
}

LogicalResult EachOp::verifyRegions() {
  auto tileOf = [&](Type element) -> Type { return RankedTensorType::get(getShape(), element); };
  return require(*this,
                 getBody()->getNumArguments() == getShape().size() &&
                     llvm::equal(getResultTypes(), llvm::map_range(getBody()->back().getOperandTypes(), tileOf)),
                 "needs an index for each axis, and a result of its shape for each scalar that it yields");
}

LogicalResult ExtractOp::verify() {
  return require(*this, getIndices().size() == shapeOf(getTile()).size(), "needs an index for each axis");
}

LogicalResult LoadOp::verify() {
  if (getOffsets().empty() == static_cast<bool>(getFill()))
    return emitOpError("needs a fill value exactly if it has offsets");
  return verifyWindow(*this, getResult(), getView().getType(), getOffsets());
}

LogicalResult StoreOp::verify() { return verifyWindow(*this, getTile(), getView().getType(), getOffsets()); }

LogicalResult ReduceOp::verify() { return verifyAlongAxis(*this, getAxis(), /*reduces=*/true); }

LogicalResult FoldOp::verify() { return verifyAlongAxis(*this, getAxis(), /*reduces=*/true); }

LogicalResult ScanOp::verify() { return verifyAlongAxis(*this, getAxis(), /*reduces=*/false); }

LogicalResult ArgsortOp::verify() { return verifyAlongAxis(*this, getAxis(), /*reduces=*/false); }

LogicalResult ScatterAddOp::verify() {
  return require(*this, shapeOf(getTile()).size() == 1 && shapeOf(getPositions()) == shapeOf(getValues()),
                 "needs a tile of rank 1, and a value for each position");
}

LogicalResult DotOp::verify() {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  ArrayRef<int64_t> result = shapeOf(getResult());
  auto covers = [](int64_t operand, int64_t own) {
    return operand == own || operand == int64_t(llvm::PowerOf2Ceil(own));
  };
  bool agree = lhs.size() == 2 && rhs.size() == 2 && result.size() == 2 && lhs[1] == rhs[0] &&
               covers(lhs[0], result[0]) && covers(rhs[1], result[1]);
  return require(*this, agree && (!getAddend() || getAddend().getType() == getType()), "has shapes that do not agree");
}
