/// Adds and atomics whose old value nobody wants, which is how reductions and scatters reach a tile's array.
#pragma once

#include "TileBuilder.h"

#include <optional>

namespace kernelc::tile {

struct Update {
  array::AccessOpInterface access;
  array::AtomicKind kind;
  mlir::Value value;

  static std::optional<Update> match(mlir::Operation *op);
};

mlir::Value combine(TileBuilder &builder, array::AtomicKind kind, mlir::Value lhs, mlir::Value rhs);

void updateAtomically(TileBuilder &builder, array::AtomicKind kind, mlir::Value value, mlir::Value view,
                      mlir::ValueRange indices);
void updatePlainly(TileBuilder &builder, array::AtomicKind kind, mlir::Value value, mlir::Value view,
                   mlir::ValueRange indices);
void makePlain(Update update);

bool isWrittenIn(mlir::Value tile, mlir::Operation *op);

/// The local array behind an access, if it belongs to the whole program rather than to one element of a `tile.each`.
array::LocalOp programLocalOf(mlir::Value view);

} // namespace kernelc::tile
