#include "MapCalls.h"
#include "SlotFunction.h"
#include "Tallies.h"
#include "TextureAccesses.h"
#include "kernelc/Analysis/Locations.h"
#include "kernelc/Conversion/Packing.h"
#include "kernelc/Conversion/Passes.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/IR/NativeEntries.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc {

#define GEN_PASS_DEF_CONVERTTOMACHINE
#include "kernelc/Dialect/ConversionPasses.h.inc"

namespace {

using array::Sharing;

struct Layout {
  Value base;
  /// In units of the element's alignment.
  SmallVector<Value> strides;
  /// Null unless texture units reach it, through this and through the object that `base` then is.
  Value sampler = {};
};

/// `offset` counts scalars of the element's own type.
struct Place {
  Value base;
  Value offset;
};

Value toOffset(IndexBuilder &builder, Value index, Type type) {
  if (index.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth() && !matchPattern(index, m_Constant()))
    return machine::WidenOp::create(builder, type, index);
  return builder.cast(index, type);
}

SmallVector<Value> rowMajorStrides(IndexBuilder &builder, array::ViewType view, ValueRange extents, Type type) {
  SmallVector<Value> strides(extents.size());
  Value stride = builder.constant(view.getElementSize() / view.getElementAlignment(), type);
  for (size_t axis = extents.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (axis > 0)
      stride = builder.multiply(stride, toOffset(builder, extents[axis], type));
  }
  return strides;
}

SmallVector<Value> rowMajorStrides(IndexBuilder &builder, array::ViewType view, ArrayRef<int64_t> shape, Type type) {
  auto extents = llvm::map_to_vector(shape, [&](int64_t extent) { return builder.constant(extent, type); });
  return rowMajorStrides(builder, view, extents, type);
}

Value toStored(IndexBuilder &builder, Value value) {
  return value.getType().isInteger(1) ? arith::ExtUIOp::create(builder, builder.getI8Type(), value) : value;
}

void replaceByStored(IndexBuilder &builder, Operation *op, Value stored) {
  Value result = op->getResult(0);
  stored.setLoc(op->getLoc());
  if (result.getType().isInteger(1))
    stored = builder.compare(arith::CmpIPredicate::ne, stored, builder.constant(0, stored.getType()));
  result.replaceAllUsesWith(stored);
}

std::string variantSuffix(array::KernelOp kernel) {
  if (kernel->hasAttr(machine::joinedMark))
    return "_" + llvm::join(llvm::drop_begin(llvm::split(kernel.getSymName(), '.')), "_");
  if (kernel->hasAttr(machine::partsMark))
    return kernel->hasAttr(machine::fineMark) ? "_fine" : "_split";
  if (kernel->hasAttr(machine::hopperMark))
    return "_hopper";
  if (kernel->hasAttr(machine::gatherMark))
    return "_gather";
  if (kernel->hasAttr(machine::restMark))
    return "_rest";
  return kernel.getFast() ? "_fast" : "_general";
}

class KernelConverter {
public:
  KernelConverter(array::KernelOp kernel, ConvertToMachineOptions options)
      : options(options),
        offsetType(IntegerType::get(kernel.getContext(), options.narrowOffsets && kernel.getFast() ? 32 : 64)),
        slots(kernel, kernel.getUserName() + variantSuffix(kernel), offsetType) {}

  void run() {
    // The launcher has seen to these.
    for (Operation &op : llvm::make_early_inc_range(*slots.function.getBody()))
      if (isa<array::CheckOp, array::PreferOp, array::DemandOp>(op))
        op.erase();

    for (SlotFunction::Array &argument : slots.arrays)
      layOut(argument);
    SmallVector<Operation *> converted;
    slots.function.walk([&](Operation *op) {
      if (convert(op))
        converted.push_back(op);
    });
    for (Operation *op : llvm::reverse(converted))
      op->erase();
  }

private:
  void layOut(SlotFunction::Array &argument) {
    Layout layout{argument.pointer, argument.strides};
    if (argument.sampler && options.textureUnits) {
      layout.sampler = argument.sampler;
      layout.base.setType(argument.sampler.getType());
    } else if (argument.sampler && slots.function.getFast()) {
      IndexBuilder builder(argument.shaped);
      layout.strides =
          rowMajorStrides(builder, argument.shaped.getType(), argument.shaped.getExtents(), builder.getI32Type());
    } else if (slots.function.getFast()) {
      IndexBuilder builder(argument.shaped);
      unsigned first = packedFrom(argument.shaped);
      ValueRange extents = argument.shaped.getExtents().drop_front(first);
      llvm::copy(rowMajorStrides(builder, argument.shaped.getType(), extents, offsetType),
                 layout.strides.begin() + first);
    }
    layouts[argument.shaped] = layout;
  }

  /// Tells whether the op is done with.
  bool convert(Operation *op) {
    IndexBuilder builder(op);
    if (auto access = dyn_cast<array::AccessOpInterface>(op)) {
      if (const Layout &layout = layouts.at(array::rootOf(access.getView())); layout.sampler)
        convertTexelAccess(builder, access, layout.base);
      else
        convertAccess(builder, op, placeOf(builder, access.getView(), access.getIndices()));
    } else if (auto sample = dyn_cast<array::SampleOp>(op)) {
      convertSample(builder, sample, layouts.at(sample.getView()).sampler);
    } else if (auto map = dyn_cast<hashmap::MapOpInterface>(op)) {
      convertMapOp(builder, map, addressOf(builder, map.getView()), options.prefetchMaps && slots.function.getFast());
    } else if (auto address = dyn_cast<array::AddressOfOp>(op)) {
      address.replaceAllUsesWith(addressOf(builder, address.getView()));
    } else if (auto present = dyn_cast<array::PresentOp>(op)) {
      present.replaceAllUsesWith(isPresent(builder, present.getView()));
    } else if (auto call = dyn_cast<array::NativeCallOp>(op)) {
      convertCall(builder, call);
    } else if (op->getNumResults() == 1 && isa<array::ViewType>(op->getResult(0).getType())) {
      layOutRoot(builder, op);
    } else {
      return false;
    }
    return true;
  }

  void layOutRoot(IndexBuilder &builder, Operation *op) {
    auto view = cast<array::ViewType>(op->getResult(0).getType());
    auto pointer = machine::PointerType::get(storedType(view.getElementType()));
    if (auto given = dyn_cast<array::FromAddressOp>(op)) {
      layouts[given] = {given.getAddress(), rowMajorStrides(builder, view, given.getExtents(), builder.getI64Type())};
    } else if (auto local = dyn_cast<array::LocalOp>(op)) {
      int64_t bytes = llvm::product_of(local.getShape()) * view.getElementSize();
      Value base;
      if (auto offset = op->getAttrOfType<IntegerAttr>(machine::sharedOffsetMark))
        base = machine::SharedOp::create(builder, op->getLoc(), pointer, offset.getInt(),
                                         op->hasAttr(machine::stagedMark));
      else
        base = machine::LocalOp::create(builder, op->getLoc(), pointer, bytes, local.getUninitialized());
      layouts[local] = {base, rowMajorStrides(builder, view, local.getShape(), builder.getI32Type())};
    } else if (auto stored = dyn_cast<array::StorageViewOp>(op)) {
      ArrayRef<int64_t> shape = stored.lookUp().getShape();
      bool isSmall = llvm::isInt<32>(llvm::product_of(shape) * view.getElementSize());
      layouts[stored] = {machine::StoragePointerOp::create(builder, pointer, stored.getStorage()),
                         rowMajorStrides(builder, view, shape, isSmall ? offsetType : builder.getI64Type())};
    }
  }

  Place placeOf(IndexBuilder &builder, Value view, ValueRange indices) {
    array::Element element = array::buildElement(builder, builder.getLoc(), view, indices);
    const Layout &layout = layouts.at(element.root);
    Type type = layout.strides.empty() ? builder.getI32Type() : layout.strides.front().getType();
    auto addTerms = [&](Value offset, ValueRange positions, ValueRange strides) {
      for (auto [index, stride] : llvm::zip(positions, strides))
        offset = builder.add(offset, builder.multiply(toOffset(builder, index, type), stride));
      return offset;
    };

    Value offset = addTerms(builder.constant(0, type), element.indices, layout.strides);
    if (array::FieldOp field = element.field) {
      int64_t size = field.getType().getElementSize();
      offset = builder.multiply(offset, cast<array::ViewType>(element.root.getType()).getElementAlignment() / size);
      offset = addTerms(builder.add(offset, field.getOffsetAttr().getInt() / size),
                        ArrayRef(element.indices).drop_front(layout.strides.size()),
                        rowMajorStrides(builder, field.getType(), field.getShape(), type));
    }
    return {layout.base, offset};
  }

  Value addressOf(IndexBuilder &builder, TypedValue<array::ViewType> view) {
    Type wide = builder.getI64Type();
    Place first = placeOf(builder, view, SmallVector<Value>(view.getType().getRank(), builder.constant(0, wide)));
    Value start = first.base.getType() == wide ? first.base : machine::AddressOp::create(builder, wide, first.base);
    Value bytes = builder.multiply(builder.cast(first.offset, wide), view.getType().getElementAlignment());
    return builder.createOrFold<arith::AddIOp>(start, bytes);
  }

  Value isPresent(IndexBuilder &builder, Value view) {
    Value base = layouts.at(array::rootOf(view)).base;
    if (isa<machine::PointerType>(base.getType()))
      base = machine::AddressOp::create(builder, builder.getI64Type(), base, /*only_tested=*/true);
    return builder.compare(arith::CmpIPredicate::ne, base, builder.constant(0, base.getType()));
  }

  SmallVector<Value> byteStrides(IndexBuilder &builder, TypedValue<array::ViewType> view) {
    Type wide = builder.getI64Type();
    auto inBytes = [&](ValueRange strides) {
      return llvm::map_to_vector<6>(strides, [&](Value stride) {
        return builder.multiply(builder.cast(stride, wide), view.getType().getElementAlignment());
      });
    };
    if (array::rootOf(view) == view)
      return inBytes(layouts.at(view).strides);
    SmallVector<Value> strides =
        byteStrides(builder, cast<TypedValue<array::ViewType>>(view.getDefiningOp()->getOperand(0)));
    if (auto pick = view.getDefiningOp<array::PickOp>())
      strides.erase(strides.begin() + pick.getAxis());
    else if (auto field = view.getDefiningOp<array::FieldOp>())
      strides.append(inBytes(rowMajorStrides(builder, view.getType(), field.getShape(), wide)));
    return strides;
  }

  /// Its address and strides. Those of an absent gradient's parts would not be zero by themselves.
  SmallVector<Value> gradientArguments(IndexBuilder &builder, array::NativeCallOp call, size_t number, unsigned rank) {
    Value zero = builder.constant(0, builder.getI64Type());
    ArrayRef<int32_t> owners = call.getGradientOf();
    const int32_t *owner = llvm::find(owners, int32_t(number));
    if (owner == owners.end())
      return SmallVector<Value>(1 + rank, zero);
    auto gradient = cast<TypedValue<array::ViewType>>(call.getGradients()[owner - owners.begin()]);
    SmallVector<Value> arguments = {
        arith::SelectOp::create(builder, isPresent(builder, gradient), addressOf(builder, gradient), zero)};
    arguments.append(byteStrides(builder, gradient));
    return arguments;
  }

  void convertCall(IndexBuilder &builder, array::NativeCallOp call) {
    SmallVector<Value> arguments;
    for (auto [number, argument] : llvm::enumerate(call.getArguments())) {
      auto view = dyn_cast<TypedValue<array::ViewType>>(argument);
      arguments.push_back(view ? addressOf(builder, view) : argument);
      if (!view)
        continue;
      unsigned rank = view.getType().getRank();
      for (unsigned axis = 0; axis < rank; ++axis)
        arguments.push_back(array::buildExtent(builder, builder.getLoc(), view, axis, builder.getI64Type()));
      arguments.append(byteStrides(builder, view));
      if (call.getSection() == array::Section::Adjoint)
        arguments.append(gradientArguments(builder, call, number, rank));
    }
    llvm::append_range(arguments, call.getSeeds());
    StringAttr entry = array::entryOf(call, Target::Cpu);
    call.replaceAllUsesWith(machine::CallOp::create(builder, call.getLoc(), call.getResultTypes(),
                                                    entry ? entry : array::entryOf(call, Target::Cuda), arguments));
  }

  void convertAccess(IndexBuilder &builder, Operation *op, Place place) {
    auto [base, offset] = place;
    TypeSwitch<Operation *>(op)
        .Case([&](array::LoadOp load) {
          Type type = storedType(load.getType());
          auto lowered = machine::LoadOp::create(builder, type, base, offset, Value(), load.getInvariant());
          lowered->setDiscardableAttrs(load->getDiscardableAttrDictionary());
          replaceByStored(builder, op, lowered);
        })
        .Case([&](array::StoreOp store) {
          machine::StoreOp::create(builder, toStored(builder, store.getValue()), base, offset, Value());
        })
        .Case([&](array::AtomicOp atomic) {
          Value value = toStored(builder, atomic.getValue());
          replaceByStored(builder, op, machine::AtomicOp::create(builder, atomic.getKind(), value, base, offset));
        })
        .Case([&](array::CompareAndSwapOp swap) {
          Value expected = toStored(builder, swap.getExpected()), value = toStored(builder, swap.getValue());
          replaceByStored(builder, op, machine::CompareAndSwapOp::create(builder, expected, value, base, offset));
        })
        .Case([&](array::AccumulateOp add) { convertAdd(builder, add, place); });
  }

  void convertAdd(IndexBuilder &builder, array::AccumulateOp add, Place place) {
    auto emit = [&](Sharing sharing) {
      Value value = add.getValue();
      if (sharing != Sharing::Owned) {
        auto atomic = machine::AddOp::create(builder, value, place.base, place.offset, sharing);
        atomic->setDiscardableAttrs(add->getDiscardableAttrDictionary());
        return;
      }
      Value old = machine::LoadOp::create(builder, value.getType(), place.base, place.offset, Value());
      auto store =
          machine::StoreOp::create(builder, machine::buildSum(builder, old, value), place.base, place.offset, Value());
      if (slots.function->hasAttr(machine::gatherMark) && value.getType().isF32())
        store->setAttr(machine::gatheredMark, builder.getUnitAttr());
    };
    if (slots.function.getFast() || add.getSharing() == Sharing::Unknown ||
        place.base.getDefiningOp<machine::LocalOp>())
      return emit(add.getSharing());

    // The analysis took the arrays to be separate, which the general variant learns only at launch.
    auto branch = scf::IfOp::create(builder, slots.isSeparate, /*withElseRegion=*/true);
    builder.setInsertionPoint(branch.thenYield());
    emit(add.getSharing());
    builder.setInsertionPoint(branch.elseYield());
    emit(Sharing::Unknown);
  }

  ConvertToMachineOptions options;
  Type offsetType;
  SlotFunction slots;
  DenseMap<Value, Layout> layouts;
};

struct ConvertToMachine : impl::ConvertToMachineBase<ConvertToMachine> {
  using ConvertToMachineBase::ConvertToMachineBase;

  void runOnOperation() override {
    for (auto kernel : llvm::make_early_inc_range(getOperation().getOps<array::KernelOp>())) {
      markTallies(kernel);
      KernelConverter(kernel, {narrowOffsets, textureUnits, prefetchMaps}).run();
      kernel.erase();
    }
  }
};

} // namespace
} // namespace kernelc
