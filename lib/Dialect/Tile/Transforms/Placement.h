/// Where a GPU program keeps each of its local arrays.
#pragma once

#include "WarpgroupLayouts.h"

#include "llvm/ADT/MapVector.h"

namespace kernelc::tile {

/// What a block can have on every GPU from sm_80 on, and on Hopper.
constexpr int64_t maxSharedBytes = 99 * 1024;
constexpr int64_t maxHopperSharedBytes = 227 * 1024;
/// Hopper has this much for results beside whatever fits other GPUs, with room for aligning them.
constexpr int64_t maxResultBytes = 72 * 1024;

/// On a local array: in shared memory, each row is followed by a gap, which puts the next in other banks.
constexpr llvm::StringLiteral spacedRowsMark = "tile.spaced_rows";
/// On a step whose elements are shared out among the programs of a warp, so that it finds none in its registers.
constexpr llvm::StringLiteral rowCopyMark = "tile.row_copy";
/// On a local array: so many of its first rows, or stages, hold their values from one program of a block to the next.
constexpr llvm::StringLiteral keptRowsMark = "tile.kept_rows";
/// On a local array: bulk copies fill or store it, so it lies as an operand does. They may still read it during the
/// next program, so it overlaps nothing but the rows of a ring that are not kept.
constexpr llvm::StringLiteral bulkBufferMark = "tile.bulk_buffer";
/// On a local array: only a block with one program uses it, so it may overlap those.
constexpr llvm::StringLiteral onlyInClustersMark = "tile.only_in_clusters";

llvm::SmallVector<int64_t> shapeInSharedMemory(array::LocalOp local);

/// An array is in registers if each element is only ever written by the `tile.each` element of the same indices, and in
/// shared memory if any is touched otherwise. One that is both has two copies, which every write updates.
struct Place {
  /// The shape that is spread over the threads: that of the array's last axes. Empty if it is not in registers.
  llvm::SmallVector<int64_t> spreadShape;
  /// Empty if it is not in shared memory. Arrays that are never alive together may overlap.
  int64_t sharedOffset = 0;
  int64_t sharedBytes = 0;
  /// Whether tensor cores read it there.
  bool isOperand = false;
  /// Whether it lies there as an operand does.
  bool isSwizzled = false;

  bool isInRegisters() const { return !spreadShape.empty(); }
};

class Placement {
public:
  explicit Placement(array::KernelOp kernel);

  /// Null unless the view is of one of the program's local arrays.
  const Place *of(mlir::Value view) const;
  /// Whether the access is to the registers of the thread that makes it.
  bool isToRegisters(array::AccessOpInterface access) const;

  WarpgroupLayouts warpgroups;
  llvm::MapVector<array::LocalOp, Place> places;
  int64_t sharedBytes = 0;

private:
  void allocateSharedMemory(array::KernelOp kernel);
};

} // namespace kernelc::tile
