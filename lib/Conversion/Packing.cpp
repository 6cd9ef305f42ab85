#include "kernelc/Conversion/Packing.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace kernelc {

constexpr int64_t maxPackedScalars = 16;

unsigned packedFrom(array::ShapedOp array) {
  unsigned axis = std::max<unsigned>(array.getExtents().size(), 1) - 1;
  for (int64_t scalars = 1; axis > 0; --axis) {
    std::optional<int64_t> extent = mlir::getConstantIntValue(array.getExtents()[axis]);
    if (!extent || *extent < 1 || *extent > maxPackedScalars / scalars)
      break;
    scalars *= *extent;
  }
  return axis;
}

} // namespace kernelc
