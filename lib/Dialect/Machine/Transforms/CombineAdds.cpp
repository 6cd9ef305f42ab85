#include "Adds.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

/// A warp that pools its adds leaves each of its threads with at most one.
constexpr size_t maxValues = 32;
constexpr size_t maxScatteredValues = 4;
constexpr int64_t floatsPerWideAdd = wideBytes / 4;

/// Of two runs in one array. An offset names its outermost stride first, so that is the first term with a symbol.
bool liesAhead(const Run &run, const Run &other) {
  Polynomial distance = run.start - other.start;
  return !distance.getTerms().empty() && distance.getTerms().front().coefficient > 0;
}

/// An atomic that misses the cache holds up those behind it, so its line is fetched along with the block's first load.
PrefetchOp prefetch(AccessOpInterface add, int64_t lead) {
  auto isAccess = [](AccessOpInterface) { return WalkResult::interrupt(); };
  Operation &first =
      *llvm::find_if(*add->getBlock(), [&](Operation &op) { return op.walk(isAccess).wasInterrupted(); });
  if (&first == add || !computeBefore(add.getOffset(), &first))
    return nullptr;
  IndexBuilder builder(&first);
  return PrefetchOp::create(builder, add.getBase(), builder.add(add.getOffset(), lead), add.getScalarType());
}

/// As many elements of each array as the thread has points are new. Earlier threads have brought in the lines of those
/// behind.
void prefetchForemost(ArrayRef<AccessOpInterface> adds, Runs &runs, int64_t points) {
  llvm::MapVector<Value, SmallVector<std::pair<const Run *, AccessOpInterface>>> arrays;
  for (AccessOpInterface add : adds)
    arrays[add.getBase()].emplace_back(&runs[runs.placeOf(add).run], add);
  PrefetchOp last;
  for (auto &[base, rows] : arrays) {
    llvm::stable_sort(rows, [](const auto &a, const auto &b) { return liesAhead(*a.first, *b.first); });
    int64_t left = points;
    for (AccessOpInterface add : llvm::make_second_range(rows)) {
      if (left <= 0)
        break;
      auto wide = dyn_cast<WideAddOp>(*add);
      if (PrefetchOp made = prefetch(add, wide ? int64_t(wide.getLead()) : 0);
          made && (!last || last->isBeforeInBlock(made)))
        last = made;
      left -= wide && !wide.getSliding() ? std::ssize(wide.getValues()) / floatsPerWideAdd * floatsPerWideAdd : 1;
    }
  }
  // Or else `ptxas` moves them down to the adds. A light stencil gets its fence later.
  if (last && !last->getParentOfType<FuncOp>()->hasAttr(lightStencilMark)) {
    IndexBuilder builder(last->getNextNode());
    SchedulingFenceOp::create(builder);
  }
}

/// The adds to one run of scalars, by their position in it.
using Group = std::map<int64_t, AddOp>;

/// Cuts a group into stretches without a gap, by their first position.
std::map<int64_t, SmallVector<AddOp>> findNeighbours(const Group &group, size_t maxLength) {
  std::map<int64_t, SmallVector<AddOp>> stretches;
  for (auto next = group.begin(); next != group.end();) {
    int64_t first = next->first;
    SmallVector<AddOp> &parts = stretches[first];
    for (; next != group.end() && next->first == first + std::ssize(parts) && parts.size() < maxLength; ++next)
      parts.push_back(next->second);
  }
  return stretches;
}

WideAddOp combine(ArrayRef<AddOp> parts, int64_t lead) {
  const AddOp *anchor = llvm::max_element(parts, [](AddOp a, AddOp b) { return a->isBeforeInBlock(b); });
  AddOp last = *anchor;
  IndexBuilder builder(last);
  auto values = llvm::map_to_vector(parts, [](AddOp part) -> Value { return part.getValue(); });
  auto wide = WideAddOp::create(builder, values, last.getBase(), builder.add(last.getOffset(), parts.begin() - anchor),
                                last.getSharing(), lead);
  for (AddOp part : parts)
    part.erase();
  return wide;
}

/// Combines those that are neighbours, whatever their alignment.
SmallVector<WideAddOp> combineAtomics(Block &block, Runs &runs, size_t maxLength, function_ref<bool(AddOp)> suits) {
  llvm::MapVector<unsigned, Group> groups;
  for (AddOp add : block.getOps<AddOp>()) {
    if (add.getSharing() == array::Sharing::Unknown && canBeDelayed(add) && suits(add)) {
      auto [run, position] = runs.placeOf(add);
      groups[run][position] = add;
    }
  }
  SmallVector<WideAddOp> combined;
  for (auto &[run, group] : groups)
    for (auto &[first, parts] : findNeighbours(group, maxLength))
      if (parts.size() > 1)
        combined.push_back(combine(parts, /*lead=*/0));
  return combined;
}

/// There tensor cores leave a thread with pairs.
bool isInTileProgram(Operation *op) { return op->getParentOfType<FuncOp>().getThreadsPerPoint().has_value(); }

class AddCombiner {
public:
  AddCombiner(Runs &runs, Aligner align) : runs(runs), align(align) {}

  void run(Block &block) {
    llvm::MapVector<std::pair<unsigned, array::Sharing>, Group> groups;
    for (AddOp add : llvm::to_vector(llvm::make_filter_range(block.getOps<AddOp>(), canBeDelayed))) {
      auto [run, position] = runs.placeOf(add);
      if (AddOp earlier = std::exchange(groups[{run, add.getSharing()}][position], add))
        absorb(earlier, add);
    }
    for (auto &[key, group] : groups)
      combineNeighbours(runs[key.first], group);
    if (!wideAdds.empty())
      prefetchForemost(wideAdds, runs, wideAdds.front()->getParentOfType<FuncOp>().getPointsPerThread());
  }

private:
  static void absorb(AddOp earlier, AddOp add) {
    IndexBuilder builder(add);
    add.getValueMutable().assign(buildSum(builder, earlier.getValue(), add.getValue()));
    earlier.erase();
  }

  void combineNeighbours(const Run &run, const Group &group) {
    for (auto &[first, parts] : findNeighbours(group, maxValues)) {
      int64_t lead = -first & (floatsPerWideAdd - 1);
      if (parts.front().getSharing() == array::Sharing::Neighbours) {
        if (parts.size() > 1)
          combine(parts, /*lead=*/0);
      } else if (run.type.isF32() && std::ssize(parts) >= lead + floatsPerWideAdd && align(run, floatsPerWideAdd)) {
        wideAdds.push_back(combine(parts, lead));
      } else if (run.type.isF32() && parts.size() == 2 && first % 2 == 0 && isInTileProgram(parts.front()) &&
                 align(run, 2)) {
        combine(parts, /*lead=*/0);
      }
    }
  }

  Runs &runs;
  Aligner align;
  SmallVector<AccessOpInterface> wideAdds;
};

} // namespace

void combineAdds(Block &block, Runs &runs, Aligner align) { AddCombiner(runs, align).run(block); }

void combineScatteredAdds(Block &block, Runs &runs, function_ref<bool(AddOp)> isScattered) {
  auto suits = [&](AddOp add) { return array::byteSize(add.getScalarType()) >= 4 && isScattered(add); };
  for (WideAddOp add : combineAtomics(block, runs, maxScatteredValues, suits))
    add.setScattered(true);
}

void combineSlidingAdds(scf::ForOp row, Runs &runs) {
  Uniformity alongRow(cast<BlockArgument>(row.getInductionVar()));
  auto suits = [&](AddOp add) { return add.getScalarType().isF32() && alongRow.strideOf(add.getOffset()) == 1; };
  row.walk([&](Block *block) {
    for (WideAddOp add : combineAtomics(*block, runs, maxValues, suits))
      add.setSliding(true);
    auto followsRow = [&](AccessOpInterface add) {
      return isa<AddOp, WideAddOp>(add) && !add->hasAttr(rareAddMark) && isa<PointerType>(add.getBase().getType()) &&
             (isa<WideAddOp>(add) ? cast<WideAddOp>(add).getSliding() : alongRow.strideOf(add.getOffset()) == 1);
    };
    prefetchForemost(llvm::filter_to_vector(block->getOps<AccessOpInterface>(), followsRow), runs, floatsPerWideAdd);
  });
}

bool isScatteredByData(AddOp add) {
  Operation *row = enclosingLoop(add, rowLoopMark);
  if (!row || add->hasAttr(tallyMark))
    return false;
  SetVector<Value> parts;
  parts.insert(add.getOffset());
  for (size_t next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    if (!op || isDefinedOutside(parts[next], row))
      continue;
    if (isa<AccessOpInterface, scf::IfOp>(op))
      return true;
    parts.insert_range(op->getOperands());
  }
  return false;
}

} // namespace kernelc::machine
