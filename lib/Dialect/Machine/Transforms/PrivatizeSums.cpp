#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_PRIVATIZESUMS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

using array::Sharing;

class Privatizer {
public:
  void privatize(AddOp add, Operation *loop) {
    moveOutside({add.getBase(), add.getOffset()}, loop);
    Type type = add.getScalarType();
    Value &sum = sums[{loop, add.getBase(), add.getOffset(), type}];
    if (!sum)
      sum = startSum(add, loop);
    IndexBuilder builder(add);
    IncreaseOp::create(builder, sum,
                       isHalf(type) ? arith::ExtFOp::create(builder, builder.getF32Type(), add.getValue())
                                    : add.getValue());
    add.erase();
  }

private:
  /// Makes the sum before the loop, and adds it to memory afterwards. Half floats are summed in f32.
  static Value startSum(AddOp add, Operation *loop) {
    IndexBuilder builder(add);
    builder.setInsertionPoint(loop);
    Type type = add.getScalarType();
    Value sum = builder.named(SumOp::create(builder, SumType::get(isHalf(type) ? builder.getF32Type() : type)), "sum");
    builder.setInsertionPointAfter(loop);
    Value total = TotalOp::create(builder, sum);
    Sharing sharing = Sharing::Neighbours;
    if (isHalf(type)) {
      Value zero = arith::ConstantOp::create(builder, builder.getF32FloatAttr(0));
      Value isSomething = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, total, zero);
      builder.setInsertionPoint(scf::IfOp::create(builder, isSomething).thenYield());
      total = arith::TruncFOp::create(builder, type, total);
      sharing = Sharing::Unknown;
    }
    AddOp::create(builder, total, add.getBase(), add.getOffset(), sharing);
    return sum;
  }

  DenseMap<std::tuple<Operation *, Value, Value, Type>, Value> sums;
};

struct PrivatizeSums : impl::PrivatizeSumsBase<PrivatizeSums> {
  void runOnOperation() override {
    SmallVector<AddOp> adds;
    getOperation().walk([&](AddOp add) { adds.push_back(add); });
    Privatizer privatizer;
    for (AddOp add : adds) {
      Sharing sharing = add.getSharing();
      if (sharing == Sharing::Grid || sharing == Sharing::Row)
        privatizer.privatize(add, enclosingLoop(add, sharing == Sharing::Grid ? gridLoopMark : rowLoopMark));
      else if (isHalf(add.getScalarType()))
        add.setSharing(Sharing::Unknown);
    }
  }
};

} // namespace
} // namespace kernelc::machine
