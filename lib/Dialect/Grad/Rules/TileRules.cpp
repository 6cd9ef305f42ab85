#include "Rule.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

using namespace mlir;

namespace kernelc::grad {

/// The other ops of tiles have become scalar code by now.
void registerTileRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, tile::TileDialect *) {
    addRule<tile::ProductOp>(context, [](tile::ProductOp op, TangentBuilder &d) {
      Value sums = d.shadowOf(op.getSums());
      if (Value shadow = d.shadowOf(op.getRhs()))
        MultiplyOp::create(d.builder, shadow, op.getLhs(), sums, /*slopesOnLeft=*/true);
      if (Value shadow = d.shadowOf(op.getLhs()))
        MultiplyOp::create(d.builder, shadow, op.getRhs(), sums, /*slopesOnLeft=*/false);
    });
  });
}

} // namespace kernelc::grad
