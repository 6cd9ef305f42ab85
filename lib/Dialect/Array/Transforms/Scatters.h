/// Finds the arrays to which each grid point adds at its neighbours' elements, as the gradient of a stencil does.
#pragma once

#include "kernelc/Dialect/Array/IR/ArrayOps.h"

#include "llvm/ADT/MapVector.h"

#include <set>

namespace kernelc::array {

/// All accesses to one array, which has an element for each grid point.
struct Scatter {
  using Numbers = llvm::SmallVector<int64_t>;

  /// Where an index seems to go that would leave its row. Only speed depends on the guess.
  enum class RowEnd : uint8_t { Unknown, Clamped, Wrapped };

  struct Place {
    /// From the grid point to the element, wherever that is within the grid.
    Numbers shift;
    /// The constant indices after those of the grid.
    Numbers component;
    RowEnd rowEnd = RowEnd::Unknown;
  };

  ShapedOp array;
  /// By `array.accumulate`. Its indices follow from the grid point by arithmetic.
  llvm::MapVector<mlir::Operation *, Place> places;
  std::set<Numbers> shifts;
  std::set<Numbers> components;
};

/// Those that reach several rows. Within one row, neighbouring threads can combine their adds.
llvm::SmallVector<Scatter, 0> findScatters(KernelOp kernel);

/// The loads of a point's own element that would be in bounds at any point, outside their branches too.
llvm::SmallVector<LoadOp> findOwnLoads(GridOp grid);

} // namespace kernelc::array
