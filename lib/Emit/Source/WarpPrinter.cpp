// The part of FunctionPrinter that prints what the threads of a warp do together, outside tile programs.

#include "FunctionPrinter.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc {

void FunctionPrinter::printRing(machine::RingOp ring) {
  define(ring.getThreads(), "__activemask()", "ring_threads");
  define(ring.getPlace(), "kc::lane_in_warp()", "ring_place");
  std::string shared = ring.getShared().empty() ? "" : ", " + listOf(ring.getShared());
  define(ring.getIsRing(), fmt::format("kc::is_ring({}{})", textOf(ring.getThreads()), shared), "is_ring");
}

bool FunctionPrinter::printWarpOp(Operation *op) {
  bool printed = true;
  TypeSwitch<Operation *>(op)
      .Case([&](machine::CanStageOp test) { define(test, "kc::can_stage()", "can_stage"); })
      .Case([&](machine::StageOp stage) {
        define(stage, fmt::format("kc::stage<{}, {}>({})", stage.getLoads(), stage.getBuffer(), placeOfLanes(stage)));
      })
      .Case([&](machine::RingOp ring) { printRing(ring); })
      .Case([&](machine::RingShareOp share) {
        define(share, fmt::format("kc::ring_share<{}>({})", share.getBuffer(), listOf(op->getOperands())));
      })
      .Case([&](machine::RingPassOp) { line("kc::ring_pass({});", listOf(op->getOperands())); })
      .Case([&](machine::RingAnyOp any) { define(any, fmt::format("__any_sync({})", listOf(op->getOperands()))); })
      .Default([&](Operation *) { printed = false; });
  return printed;
}

} // namespace kernelc
