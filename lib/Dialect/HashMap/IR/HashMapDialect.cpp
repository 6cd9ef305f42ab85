#include "kernelc/Dialect/HashMap/IR/HashMapOps.h"

using namespace mlir;
using namespace kernelc::hashmap;

#include "kernelc/Dialect/HashMap/IR/HashMapDialect.cpp.inc"
#include "kernelc/Dialect/HashMap/IR/HashMapEnums.cpp.inc"
#include "kernelc/Dialect/HashMap/IR/HashMapInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "kernelc/Dialect/HashMap/IR/HashMapOps.cpp.inc"

void HashMapDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "kernelc/Dialect/HashMap/IR/HashMapOps.cpp.inc"
      >();
}
