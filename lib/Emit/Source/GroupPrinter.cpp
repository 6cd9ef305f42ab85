// The part of FunctionPrinter that prints what the threads of a tile program do together.

#include "FunctionPrinter.h"
#include "Spelling.h"
#include "kernelc/Analysis/Locations.h"
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc {

/// A check returns from the lambda alone, so that its thread is still there to tell the others.
void FunctionPrinter::printTogether(machine::TogetherOp together) {
  std::string faulted = names.claim("faulted");
  line("bool {} = true;", faulted);
  line("[&] {{");
  indented([&] {
    printBlock(*together.getBody());
    line("{} = false;", faulted);
  });
  line("}}();");
  line("if (kc::on_any_thread({}, {}))", together.getThreads(), faulted);
  indented([&] { line("return;"); });
}

void FunctionPrinter::addTensorMaps() {
  function.walk([&](machine::BulkMapOp op) {
    auto array = cast<BlockArgument>(op.getArray().getDefiningOp<machine::AddressOp>()->getOperand(0));
    CudaEntry::TensorMap map{array.getArgNumber(),      unsigned(op.getRank()),      unsigned(op.getRows()),
                             unsigned(op.getColumns()), unsigned(op.getInnerAxes()), op.getIsOptional(),
                             unsigned(op.getRest())};
    size_t number = llvm::find(tensorMaps, map) - tensorMaps.begin();
    if (number == tensorMaps.size()) {
      tensorMaps.push_back(map);
      tensorMapNames.push_back(names.claim(userName(array.getLoc()).str() + (map.rest != 0 ? "_rest_map" : "_map")));
    }
    expressions[op] = {tensorMapNames[number]};
  });
}

bool FunctionPrinter::printBulkCopyOp(Operation *op, function_ref<std::string()> operands) {
  bool printed = true;
  TypeSwitch<Operation *>(op)
      .Case([&](machine::BulkMapOp) {})
      .Case([&](machine::BulkOpenOp open) { line("kc::open_arrivals<{}>({});", open.getStages(), operands()); })
      .Case([&](machine::BulkCloseOp close) { line("kc::close_arrivals<{}>({});", close.getStages(), operands()); })
      .Case([&](machine::BulkRewindOp rewind) { line("kc::rewind_arrivals<{}>({});", rewind.getStages(), operands()); })
      .Case([&](machine::BulkExpectOp) { line("kc::expect_bytes({});", operands()); })
      .Case([&](machine::BulkEitherMapOp choice) {
        line("const kc::tensor_map &{} = kc::either_map({});", nameFor(choice, "map"), operands());
      })
      .Case([&](machine::BulkCopyOp copy) { line("kc::copy_box<{}>({});", copy.getToBoth(), operands()); })
      .Case([&](machine::BulkClearRestOp clear) {
        line("kc::clear_rest<{}, {}, {}>({});", clear.getBoxes(), clear.getRows(), clear.getRowBytes(), operands());
      })
      .Case([&](machine::BulkHasMapOp test) { define(test, fmt::format("kc::is_made({})", operands())); })
      .Case([&](machine::BulkStoreOp) { line("kc::store_box({});", operands()); })
      .Case([&](machine::BulkCommitStoresOp) { line("kc::commit_stores();"); })
      .Case([&](machine::BulkAwaitStoresOp) { line("kc::await_stores();"); })
      .Case([&](machine::BulkIsPairedOp test) { define(test, "kc::is_paired()"); })
      .Case([&](machine::BulkMeetOp) { line("kc::meet_partner();"); })
      .Case([&](machine::BulkAwaitOp) { line("kc::await_stage({});", operands()); })
      .Default([&](Operation *) { printed = false; });
  return printed;
}

bool FunctionPrinter::printGroupOp(Operation *op) {
  auto operands = [&] {
    return llvm::join(llvm::map_range(op->getOperands(), [&](Value operand) { return textOf(operand); }), ", ");
  };
  unsigned threads = function.getThreadsPerPoint().value_or(1);
  // Naming the whole warp is quicker than naming a part.
  auto waiting = [&](int64_t own) { return function->hasAttr(machine::lockstepMark) ? machine::warpSize : own; };
  bool printed = true;
  TypeSwitch<Operation *>(op)
      .Case([&](machine::SharedOp shared) {
        std::string element = spellType(shared.getType().getElementType());
        line("{0} *const {1} = kc::shared<{0}>({2}, {3}, {4});", element, nameFor(shared, "tile"), threads,
             function.getSharedBytes(), shared.getOffset());
      })
      .Case([&](machine::BarrierOp barrier) { line("kc::barrier({});", waiting(barrier.getThreads())); })
      .Case([&](machine::TogetherOp together) { printTogether(together); })
      .Case([&](machine::ShuffleOp shuffle) {
        define(shuffle, fmt::format("kc::shuffle({}, {}, {})", waiting(threads), operands(), shuffle.getLanes()),
               "other");
      })
      .Case([&](machine::LaneInWarpOp lane) { define(lane, "kc::lane_in_warp()", "lane"); })
      .Case([&](machine::ReadLaneOp read) { define(read, fmt::format("kc::read_lane({})", operands()), "other"); })
      .Case([&](machine::LoadMatricesOp load) {
        definePack(
            load.getFragments(), "fragments",
            fmt::format("kc::load_matrices<{}, {}>({})", load.getFurtherBytes(), load.getTransposed(), operands()));
      })
      .Case([&](machine::MmaOp mma) {
        definePack(mma.getSums(), "sums", fmt::format("kc::mma{}({})", halfSuffix(mma.getHalf()).str(), operands()));
      })
      .Case([&](machine::WarpInProgramOp warp) { define(warp, "kc::warp_in_program()", "warp"); })
      .Case([&](machine::DescribeMatrixOp matrix) {
        define(matrix,
               fmt::format("kc::describe_matrix<{}, {}, {}>({})", matrix.getFurtherBytes(), matrix.getRowBytes(),
                           matrix.getPanelBytes(), operands()),
               "matrix");
      })
      .Case([&](machine::WarpgroupMmaOp mma) {
        std::string lhs = textOf(mma.getLhs());
        if (std::optional<uint64_t> first = mma.getFirstLhs())
          lhs = fmt::format("(uint16_t *)({}) + {}", lhs, *first);
        line("kc::warpgroup_mma{}_{}<{}, {}>((float *)({}) + {}, {}, {});", halfSuffix(mma.getHalf()).str(),
             mma.getColumns(), mma.getLhsAcross(), mma.getRhsAcross(), textOf(mma.getSums()), mma.getFirstSum(), lhs,
             textOf(mma.getRhs()));
      })
      .Case([&](machine::PinRegistersOp pin) {
        line("kc::pin_registers<{}>(({} *)({}));", pin.getCount(), spellType(pin.getElement()), operands());
      })
      .Case([&](machine::RenewOp renew) { define(renew, fmt::format("kc::renew({})", operands())); })
      .Case([&](machine::PublishOperandsOp) { line("kc::publish_operands();"); })
      .Case([&](machine::BeginProductsOp) { line("kc::begin_products();"); })
      .Case([&](machine::CommitProductsOp) { line("kc::commit_products();"); })
      .Case([&](machine::AwaitProductsOp wait) { line("kc::await_products<{}>();", wait.getPending()); })
      .Case([&](machine::CopyAsyncOp copy) {
        line("kc::copy_async(({0} *){1} + ({2}), ({0} *){3} + ({4}));", spellType(copy.getElement()),
             textOf(copy.getTo()), textOf(copy.getToOffset()), textOf(copy.getFrom()), textOf(copy.getFromOffset()));
      })
      .Case([&](machine::CommitCopiesOp) { line("kc::commit_copies();"); })
      .Case([&](machine::AwaitCopiesOp wait) { line("kc::await_copies<{}>();", wait.getPending()); })
      .Case([&](machine::AwaitLaunchesOp) { line("kc::await_launches();"); })
      .Case([&](machine::SliceIndexOp index) { define(index, "kc::slice_index()"); })
      .Case([&](machine::SliceCountOp count) { define(count, "kc::slice_count()"); })
      .Case([&](machine::SliceSumOp sum) { line("kc::sum_slices<{}, {}>({});", threads, sum.getCount(), operands()); })
      .Default([&](Operation *) { printed = printBulkCopyOp(op, operands); });
  return printed;
}

} // namespace kernelc
