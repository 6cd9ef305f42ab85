/// Short names for the tile code that passes build.
#pragma once

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace kernelc::tile {

using Values = llvm::SmallVector<mlir::Value>;

inline mlir::Type elementOf(mlir::Value view) { return llvm::cast<array::ViewType>(view.getType()).getElementType(); }

class TileBuilder : public IndexBuilder {
public:
  using IndexBuilder::IndexBuilder;

  Value index(int64_t number) { return constant(number, getI32Type()); }
  Value zero(mlir::Type type) { return mlir::arith::ConstantOp::create(*this, getZeroAttr(type)); }
  Value extract(Value tile, mlir::ValueRange indices) { return ExtractOp::create(*this, tile, indices); }
  Values extractEach(mlir::ValueRange tiles, mlir::ValueRange indices) {
    return llvm::map_to_vector(tiles, [&](Value tile) { return extract(tile, indices); });
  }
  Value select(Value condition, Value whenTrue, Value whenFalse) {
    return mlir::arith::SelectOp::create(*this, condition, whenTrue, whenFalse);
  }

  Value addressOf(Value view) { return array::AddressOfOp::create(*this, getI64Type(), view); }

  Values each(llvm::ArrayRef<int64_t> shape, llvm::function_ref<Values(mlir::ValueRange)> body) {
    return EachOp::create(*this, shape, body).getResults();
  }
  void forEach(llvm::ArrayRef<int64_t> shape, llvm::function_ref<void(mlir::ValueRange)> body) {
    each(shape, [&](mlir::ValueRange indices) {
      body(indices);
      return Values();
    });
  }

  void when(Value condition, llvm::function_ref<void()> body) {
    if (mlir::matchPattern(condition, mlir::m_One()))
      return body();
    if (mlir::matchPattern(condition, mlir::m_Zero()))
      return;
    InsertionGuard guard(*this);
    setInsertionPoint(mlir::scf::IfOp::create(*this, condition).thenYield());
    body();
  }

  mlir::scf::ForOp loop(Value count, mlir::ValueRange start, llvm::function_ref<Values(Value, mlir::ValueRange)> body) {
    Value zero = index(0), one = index(1);
    auto fill = [&](mlir::OpBuilder &, mlir::Location, Value counter, mlir::ValueRange carried) {
      mlir::scf::YieldOp::create(*this, body(counter, carried));
    };
    return mlir::scf::ForOp::create(*this, zero, count, one, start, fill);
  }
  mlir::scf::ForOp repeat(Value count, llvm::function_ref<void(Value)> body) {
    return loop(count, {}, [&](Value counter, mlir::ValueRange) {
      body(counter);
      return Values();
    });
  }
  /// A loop that is not to be unrolled.
  void repeatRolled(int64_t count, llvm::function_ref<void(Value)> body) {
    repeat(index(count), body)->setAttr(machine::unrollMark, getI32IntegerAttr(1));
  }

  void fillWithZeros(mlir::ValueRange views, llvm::ArrayRef<int64_t> shape) {
    Value nothing = zero(elementOf(views.front()));
    forEach(shape.empty() ? llvm::ArrayRef<int64_t>(1) : shape, [&](mlir::ValueRange indices) {
      for (Value view : views)
        array::StoreOp::create(*this, nothing, view, indices.take_front(shape.size()));
    });
  }

  void copy(array::LocalOp from, array::LocalOp to) {
    forEach(from.getShape(), [&](mlir::ValueRange indices) {
      array::StoreOp::create(*this, array::LoadOp::create(*this, from, indices), to, indices);
    });
  }

  array::LocalOp local(mlir::Type element, llvm::ArrayRef<int64_t> shape) {
    return array::LocalOp::create(*this, getType<array::ViewType>(element, shape.size()), shape,
                                  /*uninitialized=*/true);
  }
};

inline Values withIndex(mlir::ValueRange indices, unsigned axis, mlir::Value index) {
  Values changed(indices);
  changed[axis] = index;
  return changed;
}

inline llvm::SmallVector<int64_t> withExtent(llvm::ArrayRef<int64_t> shape, unsigned axis, int64_t extent) {
  llvm::SmallVector<int64_t> changed(shape);
  changed[axis] = extent;
  return changed;
}

/// Whether `indices` name the element that `each` is at, in a tile of its own shape.
inline bool isOwnElement(EachOp each, llvm::ArrayRef<int64_t> shape, mlir::ValueRange indices) {
  return each && each.getShape() == shape && llvm::all_of(llvm::enumerate(indices), [&](auto entry) {
           return shape[entry.index()] == 1 || entry.value() == each.getBody()->getArgument(entry.index());
         });
}

} // namespace kernelc::tile
