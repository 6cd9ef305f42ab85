#include "Versions.h"

#include "Structure.h"
#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

using namespace mlir;

namespace kernelc::grad {

constexpr StringLiteral storageName = "checkpoints";

Versions::Versions(ImplicitLocOpBuilder &builder, Value original, int64_t count)
    : builder(&builder), original(original.getDefiningOp<array::LocalOp>()) {
  SmallVector<int64_t> shape = {count};
  Type element = original.getType();
  if (this->original) {
    llvm::append_range(shape, this->original.getShape());
    element = this->original.getType().getElementType();
  }
  Location named = NameLoc::get(builder.getStringAttr(storageName), builder.getLoc());
  storage = array::LocalOp::create(builder, named, builder.getType<array::ViewType>(element, shape.size()), shape,
                                   /*uninitialized=*/true);
}

int64_t Versions::bytesOf(Value original) {
  auto local = original.getDefiningOp<array::LocalOp>();
  return local ? llvm::product_of(local.getShape()) * local.getType().getElementSize()
               : array::byteSize(original.getType());
}

void Versions::save(Value version, Value current) const {
  if (original)
    copy(array::PickOp::create(*builder, storage, 0, version), current);
  else
    array::StoreOp::create(*builder, current, storage, version);
}

Value Versions::restore(Value version, Value current) const {
  if (!original)
    return array::LoadOp::create(*builder, storage, version);
  copy(current, array::PickOp::create(*builder, storage, 0, version));
  return current;
}

/// The same field of the root itself, which is how accesses name their arrays.
static Value viewOf(ImplicitLocOpBuilder &builder, array::Element &element) {
  if (!element.field)
    return element.root;
  auto type = builder.getType<array::ViewType>(element.field.getType().getElementType(), element.indices.size());
  return array::FieldOp::create(builder, type, element.root, element.field.getOffset(), element.field.getShape());
}

static void copyScalar(ImplicitLocOpBuilder &builder, Value to, Value from, ValueRange indices) {
  array::Element source = array::buildElement(builder, builder.getLoc(), from, indices);
  array::Element target = array::buildElement(builder, builder.getLoc(), to, indices);
  Value scalar = array::LoadOp::create(builder, viewOf(builder, source), source.indices);
  array::StoreOp::create(builder, scalar, viewOf(builder, target), target.indices);
}

static bool isTile(array::LocalOp local) {
  return local->getParentOfType<array::KernelOp>()->hasAttr(tile::programMark) &&
         !local->getParentOfType<tile::EachOp>();
}

static void copyScalars(ImplicitLocOpBuilder &builder, Value to, Value from, ArrayRef<int64_t> shape, bool asTile) {
  if (asTile && !shape.empty()) {
    tile::EachOp::create(builder, shape, [&](ValueRange indices) {
      copyScalar(builder, to, from, indices);
      return SmallVector<Value>();
    });
    return;
  }

  OpBuilder::InsertionGuard guard(builder);
  auto constant = [&](int64_t number) {
    return array::buildInteger(builder, builder.getLoc(), number, builder.getI32Type());
  };
  SmallVector<Value> indices;
  for (int64_t extent : shape) {
    SmallVector<Value> bounds = {constant(0), constant(extent), constant(1)};
    auto loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2]);
    builder.setInsertionPointToStart(loop.getBody());
    indices.push_back(loop.getInductionVar());
  }
  copyScalar(builder, to, from, indices);
}

void Versions::copy(Value to, Value from) const {
  array::LocalOp local = original;
  if (!isa<array::RecordType>(local.getType().getElementType()))
    return copyScalars(*builder, to, from, local.getShape(), isTile(local));

  // Records are only ever touched through their fields.
  std::map<std::pair<uint64_t, int64_t>, array::FieldOp> fields;
  for (OpOperand *use : usesThroughViews(local))
    if (auto field = use->get().getDefiningOp<array::FieldOp>())
      fields[{field.getOffset(), llvm::product_of(field.getShape())}] = field;
  for (array::FieldOp field : llvm::make_second_range(fields)) {
    SmallVector<int64_t> shape(local.getShape());
    llvm::append_range(shape, field.getShape());
    auto type = builder->getType<array::ViewType>(field.getType().getElementType(), shape.size());
    Value target = array::FieldOp::create(*builder, type, to, field.getOffset(), field.getShape());
    copyScalars(*builder, target, array::FieldOp::create(*builder, type, from, field.getOffset(), field.getShape()),
                shape, isTile(local));
  }
}

bool holdsVersions(array::LocalOp local) {
  auto named = dyn_cast<NameLoc>(local.getLoc());
  return local.getUninitialized() && named && named.getName() == storageName;
}

LogicalResult checkVersionsFit(array::KernelOp kernel) {
  // Each target has its own limit on the tiles of a program.
  if (kernel->hasAttr(tile::programMark))
    return success();
  // Sixteen SIMD lanes of this fill half of a thread's stack.
  constexpr int64_t maxBytes = int64_t{256} * 1024;
  int64_t bytes = 0;
  array::LocalOp largest;
  kernel.walk([&](array::LocalOp local) {
    bytes += Versions::bytesOf(local);
    if (holdsVersions(local) && (!largest || Versions::bytesOf(local) > Versions::bytesOf(largest)))
      largest = local;
  });
  if (!largest || bytes <= maxBytes)
    return success();
  return emitError(largest.getLoc()) << "the gradient's checkpoints and local arrays take " << bytes
                                     << " bytes, more than the " << maxBytes
                                     << " that a grid point may use; the largest are here";
}

} // namespace kernelc::grad
