#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kernelc::array;

#include "kernelc/Dialect/Array/IR/ArrayDialect.cpp.inc"
#include "kernelc/Dialect/Array/IR/ArrayEnums.cpp.inc"
#include "kernelc/Dialect/Array/IR/ArrayInterfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "kernelc/Dialect/Array/IR/ArrayTypes.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Array/IR/ArrayOps.cpp.inc"

void ArrayDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "kernelc/Dialect/Array/IR/ArrayTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/Array/IR/ArrayOps.cpp.inc"
      >();
}

Operation *ArrayDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

int64_t kernelc::array::byteSize(Type scalar) { return llvm::divideCeil(scalar.getIntOrFloatBitWidth(), 8); }

int64_t ViewType::getElementSize() const {
  auto record = llvm::dyn_cast<RecordType>(getElementType());
  return record ? record.getSize() : byteSize(getElementType());
}

int64_t ViewType::getElementAlignment() const {
  auto record = llvm::dyn_cast<RecordType>(getElementType());
  return record ? record.getAlignment() : byteSize(getElementType());
}
