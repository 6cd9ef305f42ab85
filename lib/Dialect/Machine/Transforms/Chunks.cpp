#include "Chunks.h"

#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

using namespace mlir;

namespace kernelc::machine {

Value loopOverChunks(scf::ForOp loop, Value lower, Value end, int64_t length) {
  IndexBuilder builder(loop);
  auto chunks = scf::ForOp::create(builder, lower, end, builder.constant(length, lower.getType()), loop.getInitArgs());
  Value restStart = builder.cast(end, loop.getInductionVar().getType());
  auto rest = cast<scf::ForOp>(builder.clone(*loop));
  loop.replaceAllUsesWith(rest);
  rest.setLowerBound(restStart);
  rest.getInitArgsMutable().assign(chunks.getResults());

  builder.setInsertionPointToStart(chunks.getBody());
  loop.getInitArgsMutable().assign(chunks.getRegionIterArgs());
  loop->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
  if (loop.getNumResults() > 0)
    scf::YieldOp::create(builder, loop.getResults());
  return builder.named(chunks.getInductionVar(), "chunk");
}

} // namespace kernelc::machine
