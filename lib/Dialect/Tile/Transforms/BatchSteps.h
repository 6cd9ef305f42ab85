/// Turns the steps of one program into those of a batch.
#pragma once

#include "BatchLayout.h"
#include "SharedGathers.h"

#include "llvm/ADT/MapVector.h"

namespace kernelc::tile {

class BatchSteps {
public:
  using Value = mlir::Value;

  /// `firstPoint` is that of the batch, and `point` is what the old steps know their point as.
  BatchSteps(const SharedGathers &kernel, BatchLayout layout, Value point, Value firstPoint)
      : kernel(kernel), layout(layout), point(point), firstPoint(firstPoint) {}

  /// Each puts the batch's version before the op, and leaves the op for the caller to erase.
  void rebuild(array::LocalOp local);
  void rebuild(EachOp each);

  int64_t countTilesInRegisters() const;

private:
  /// By old tile.
  using Tiles = llvm::SmallMapVector<Value, Value, 4>;

  void checkFirst(EachOp each);
  bool gainsFromRowOrder(EachOp each) const;
  void rebuildInPlace(EachOp each, const Tiles &sources);
  void rebuildAlongRows(EachOp each);
  /// For one element of one row. `held` has its value in each tile, before and after; `sources` are what is gathered.
  void copyStep(TileBuilder &builder, EachOp each, BatchLayout::Position position, Value inGroup, Tiles &held,
                const Tiles &sources);
  /// The copy that gathers read. It is made ahead of the loops that leave the tile alone.
  Value shareOut(Value tile, mlir::Operation *step);
  void forEachPlace(TileBuilder &builder, llvm::function_ref<void(mlir::ValueRange)> body) const;

  const SharedGathers &kernel;
  BatchLayout layout;
  Value point;
  Value firstPoint;
  Tiles tiles;
  llvm::DenseMap<std::pair<Value, mlir::Operation *>, Value> sharedCopies;
};

} // namespace kernelc::tile
