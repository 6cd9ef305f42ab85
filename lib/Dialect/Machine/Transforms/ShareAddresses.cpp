#include "ShareAddresses.h"

#include "Runs.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include <kernelc/abi.h>

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

struct Member {
  Operation *access;
  OpOperand *offset;
  int64_t position;
};

/// The offset of an access that is made lies so far from wrapping that the run's start is exact too.
void share(ArrayRef<Member> run) {
  auto [lowest, highest] = std::ranges::minmax(run, {}, &Member::position);
  if (highest.position == lowest.position || highest.position - lowest.position > KC_CUDA_OFFSET_MARGIN)
    return;
  IndexBuilder builder(run.front().access);
  Value back = builder.constant(lowest.position - run.front().position, builder.getI32Type());
  Value start = builder.createOrFold<arith::AddIOp>(run.front().offset->get(), back);
  start = builder.named(arith::ExtSIOp::create(builder, builder.getI64Type(), start), "start");
  for (const Member &member : run)
    member.offset->set(IndexBuilder(member.access).add(start, member.position - lowest.position));
}

} // namespace

void shareAddresses(Region &region) {
  Runs runs;
  region.walk([&](Block *block) {
    llvm::MapVector<unsigned, SmallVector<Member>> members;
    for (auto access : block->getOps<AccessOpInterface>()) {
      if (!isa<LoadOp, StoreOp, AddOp>(access) || access->hasAttr(tallyMark) || !isa<BlockArgument>(access.getBase()) ||
          !access.getOffset().getType().isInteger(32))
        continue;
      auto [run, position] = runs.placeOf(access);
      OpOperand &offset = access->getOpOperand(isa<LoadOp>(access) ? 1 : 2);
      members[run].push_back({access, &offset, position});
    }
    for (auto &[number, run] : members)
      share(run);
  });
}

} // namespace kernelc::machine
