#include "kernelc/Dialect/Array/Transforms/BoundsChecks.h"

#include "kernelc/Analysis/Locations.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <fmt/format.h>

using namespace mlir;

namespace kernelc::array {

static std::string describe(Value view) {
  Value root = rootOf(view);
  if (auto shaped = root.getDefiningOp<ShapedOp>())
    root = shaped.getSource();
  StringRef name = userName(root.getLoc());
  return name.empty() ? "an array" : fmt::format("'{}'", name.str());
}

void insertBoundsChecks(AccessOpInterface access) {
  IndexBuilder builder(access);
  for (auto [axis, given] : llvm::enumerate(access.getIndices())) {
    Value extent = buildExtent(builder, builder.getLoc(), access.getView(), axis, builder.getI64Type());
    Value index = builder.cast(given, extent.getType());
    // Comparing in the narrower type gives the front end's own condition, if it is still around.
    if (auto widened = extent.getDefiningOp<arith::ExtSIOp>(); widened && widened.getIn().getType() == given.getType())
      std::tie(index, extent) = std::pair(given, widened.getIn());
    else if (std::optional<int64_t> constant = getConstantIntValue(extent); constant && llvm::isInt<32>(*constant))
      std::tie(index, extent) = std::pair(given, builder.constant(*constant, given.getType()));

    std::string message =
        fmt::format("index {{}} is out of bounds for axis {} of {} (extent {{}})", axis, describe(access.getView()));
    CheckOp::create(builder, CheckKind::Index, builder.compare(arith::CmpIPredicate::ult, index, extent), message,
                    ValueRange{index, extent});
  }
}

} // namespace kernelc::array
