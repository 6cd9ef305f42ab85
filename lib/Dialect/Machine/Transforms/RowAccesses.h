/// The accesses by which neighbouring grid points reach neighbouring elements, sorted by the row that they are in.
#pragma once

#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace kernelc::machine {

/// Accesses to one row of an array, by how far they lie past the lowest.
using RowAccesses = std::map<int64_t, llvm::SmallVector<AccessOpInterface>>;

inline AccessOpInterface lowestOf(const RowAccesses &row) { return row.begin()->second.front(); }

/// Whether both surely reach the same element, though each side of a branch has its own copy of the arithmetic.
bool haveEqualPlaces(AccessOpInterface a, AccessOpInterface b);

/// Whether its last index is plainly the point's own.
bool isInOwnColumn(AccessOpInterface access, mlir::scf::ForOp points);

/// An array that is read as well has its lines in the cache already.
bool isOnlyStoredTo(mlir::Value base);

/// Their offsets can be computed at any point.
llvm::SmallVector<RowAccesses> findRows(mlir::scf::ForOp points, const Uniformity &uniformity,
                                        llvm::function_ref<bool(AccessOpInterface)> isWanted);

/// Repeats the arithmetic behind a value of the loop's body for another point. No test guards it there, so it may wrap.
mlir::Value computeAt(IndexBuilder &builder, mlir::Value value, mlir::scf::ForOp points, mlir::Value point);

} // namespace kernelc::machine
