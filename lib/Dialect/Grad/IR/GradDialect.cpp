#include "kernelc/Dialect/Grad/IR/GradOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kernelc::grad;

#include "kernelc/Dialect/Grad/IR/GradDialect.cpp.inc"
#include "kernelc/Dialect/Grad/IR/GradInterfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "kernelc/Dialect/Grad/IR/GradTypes.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Grad/IR/GradOps.cpp.inc"

void GradDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "kernelc/Dialect/Grad/IR/GradTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/Grad/IR/GradOps.cpp.inc"
      >();
}

Type kernelc::grad::derivativeType(Type floatType) {
  return floatType.isF64() ? floatType : Float32Type::get(floatType.getContext());
}

Value kernelc::grad::buildFloatCast(OpBuilder &builder, Location loc, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return builder.createOrFold<arith::ExtFOp>(loc, type, value);
  return builder.createOrFold<arith::TruncFOp>(loc, type, value);
}
