#include "Structure.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

#include <map>

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_STORERESIDUALS
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

/// Of one residual. It keeps every sum of sizes far from overflow.
constexpr int64_t maxBytes = int64_t{1} << 48;
constexpr int64_t residualAlignment = 16;

/// Lays row-major arrays one after another in the residual buffer, in a kernel's prologue.
class Layout {
public:
  explicit Layout(array::KernelOp kernel)
      : builder(kernel.getGrid()), bytes(builder.constant(0, builder.getI64Type())),
        buffer(*llvm::find_if_not(llvm::reverse(kernel.getBody()->getArguments()), isView)) {}

  Value append(Type element, ValueRange shape) {
    Type wide = builder.getI64Type();
    Value size = builder.constant(array::byteSize(element), wide);
    for (Value count : shape) {
      Value most = array::DivOp::create(builder, builder.constant(maxBytes, wide), size, /*isUnsigned=*/true);
      array::CheckOp::create(builder, array::CheckKind::Shape, builder.compare(arith::CmpIPredicate::ule, count, most),
                             "the gradient would need more than 2^48 bytes of residuals", ValueRange());
      size = builder.createOrFold<arith::MulIOp>(size, count);
    }
    Value address = builder.createOrFold<arith::AddIOp>(buffer, bytes);
    bytes = builder.add(bytes, builder.roundDown(builder.add(size, residualAlignment - 1), residualAlignment));
    return array::FromAddressOp::create(builder, builder.getType<array::ViewType>(element, shape.size()), address,
                                        shape);
  }

  void finish() { array::DemandOp::create(builder, bytes); }

private:
  IndexBuilder builder;
  Value bytes;
  Value buffer;
};

void storeResiduals(array::KernelOp record, array::KernelOp backward) {
  std::map<unsigned, SmallVector<RecallOp>> recalls;
  backward.walk([&](RecallOp recall) { recalls[recall.getId()].push_back(recall); });
  if (recalls.empty())
    return record.erase();

  DenseMap<unsigned, ResidualOp> residuals;
  record.walk([&](ResidualOp residual) { residuals[residual.getId()] = residual; });
  Layout written(record), read(backward);
  for (auto &[id, uses] : recalls) {
    ResidualOp residual = residuals.at(id);
    Value destination = written.append(residual.getType(), residual.getShape());
    IndexBuilder builder(residual);
    array::StoreOp::create(builder, residual.getValue(), destination, residual.getPosition());
    emitRemark(residual.getLoc(), "the gradient cannot compute this value again, so the forward launch stores it");

    Value source = read.append(residual.getType(), uses.front().getShape());
    for (RecallOp recall : uses) {
      builder.setInsertionPoint(recall);
      recall.replaceAllUsesWith(
          array::LoadOp::create(builder, recall.getLoc(), source, recall.getPosition()).getResult());
      recall.erase();
    }
  }
  written.finish();
  read.finish();
}

struct StoreResiduals : impl::StoreResidualsBase<StoreResiduals> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto kernel : getOperation().getOps<array::KernelOp>())
      if (kernel->hasAttr(reverseMark))
        storeResiduals(symbols.lookup<array::KernelOp>(recordNameOf(kernel)), kernel);
  }
};

} // namespace
} // namespace kernelc::grad
