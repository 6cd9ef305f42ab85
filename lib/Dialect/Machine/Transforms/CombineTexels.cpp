#include "kernelc/Analysis/Alignment.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include <map>

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_COMBINETEXELS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// Stores to one row of one surface, at constant distances from each other, with no other access to a surface between.
class Row {
public:
  explicit Row(AffineForms &forms) : forms(forms) {}

  void add(SurfaceStoreOp store) {
    Polynomial offset = forms.formOf(store.getOffset());
    auto position = int32_t(int64_t(offset.constantTerm() % (int64_t{1} << 30)));
    if (stores.empty() || !isInRow(store) || offset - position != start || stores.contains(position)) {
      combine();
      start = offset - position;
    }
    stores[position] = store;
  }

  void combine() {
    if (stores.empty())
      return;
    Operation *first = stores.begin()->second;
    int64_t size = array::byteSize(first->getOperands().back().getType());
    for (int64_t count = wideBytes / size; count >= 2; count /= 2) {
      std::optional<SmallVector<Value>> conditions =
          conditionsForFactor(forms, start, count, first->getParentOfType<FuncOp>());
      if (conditions && conditions->empty())
        for (auto next = stores.begin(); next != stores.end();)
          next = combineFrom(next, count);
      if (stores.empty())
        return;
      first = stores.begin()->second;
    }
    stores.clear();
  }

private:
  using Stores = std::map<int64_t, SurfaceStoreOp>;

  bool isInRow(SurfaceStoreOp store) {
    SurfaceStoreOp other = stores.begin()->second;
    return store.getObject() == other.getObject() && store.getY() == other.getY() && store.getZ() == other.getZ();
  }

  /// The parts move down to the last of them. Returns where to go on.
  Stores::iterator combineFrom(Stores::iterator first, int64_t count) {
    auto end = stores.lower_bound(first->first + count);
    if (first->first % count != 0 || std::distance(first, end) != count)
      return std::next(first);
    SmallVector<SurfaceStoreOp> parts(llvm::make_second_range(llvm::make_range(first, end)));
    SurfaceStoreOp last = *llvm::max_element(parts, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
    auto values = llvm::map_to_vector(parts, [](SurfaceStoreOp part) { return part.getValues().front(); });
    IndexBuilder builder(last);
    SurfaceStoreOp::create(builder, last.getObject(), parts.front().getOffset(), last.getY(), last.getZ(), values,
                           last.getRank());
    for (SurfaceStoreOp part : parts)
      part.erase();
    return stores.erase(first, end);
  }

  AffineForms &forms;
  Polynomial start;
  Stores stores;
};

struct CombineTexels : impl::CombineTexelsBase<CombineTexels> {
  void runOnOperation() override {
    if (!contains<SurfaceStoreOp>(getOperation()))
      return;
    auto stopAtObstacle = [](Operation *op) {
      return isa<SurfaceLoadOp, SurfaceStoreOp, BarrierOp, TogetherOp>(op) ? WalkResult::interrupt()
                                                                           : WalkResult::advance();
    };
    AffineForms forms;
    getOperation().walk([&](Block *block) {
      Row row(forms);
      for (Operation &op : llvm::make_early_inc_range(*block)) {
        if (auto store = dyn_cast<SurfaceStoreOp>(op))
          row.add(store);
        else if (op.walk(stopAtObstacle).wasInterrupted())
          row.combine();
      }
      row.combine();
    });
  }
};

} // namespace
} // namespace kernelc::machine
