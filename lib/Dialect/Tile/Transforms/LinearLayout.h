/// Which thread of a program holds an element of a tile, and in which of its registers.
///
/// Extents are padded to powers of two. Each bit of the register's number, and each of the thread's, stands for one bit
/// of one coordinate. A 16 x 32 tile of f32 on 32 threads, four neighbours to a thread:
///
///     register bit   0    1    2    3          thread bit   0    1    2     3    4
///     adds           x+1  x+2  y+4  y+8        adds         x+4  x+8  x+16  y+1  y+2
///
/// So register 5 of thread 9 holds (y, x) = (4 + 1, 1 + 4). A warp reads four whole rows in one 16-byte load a thread.
/// A sum along x adds registers that differ in bits 0 and 1, and then shuffles across thread bits 0 to 2.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

class LinearLayout {
public:
  struct Bit {
    /// None for a thread bit that a small tile has no use for: only threads where it is clear take part.
    std::optional<unsigned> axis;
    int64_t weight = 0;
  };
  using Bits = llvm::SmallVector<Bit>;

  /// Row-major: `neighbours` elements to a thread, then across the threads, then further registers. Threads past a
  /// power of two have none.
  static LinearLayout blocked(llvm::ArrayRef<int64_t> shape, int64_t threads, int64_t neighbours);

  int64_t registerCount() const { return int64_t{1} << registerBits.size(); }
  /// A piece is so many registers in a row that hold neighbours along the last axis.
  int64_t pieceLength() const;
  /// So many in a row, which are whole pieces, are all padding or none.
  int64_t registersExistingTogether() const;

  /// The same threads with one register for all the elements that differ only along some axes.
  LinearLayout without(llvm::ArrayRef<unsigned> axes) const;
  /// The register of `without(axes)` that this one falls into.
  mlir::Value registerWithout(TileBuilder &builder, mlir::Value number, llvm::ArrayRef<unsigned> axes) const;

  Values coordinates(TileBuilder &builder, mlir::Value thread, mlir::Value number) const;
  /// Whether there is such an element, rather than padding. A constant where the register alone decides.
  /// `withCopies`, the threads that the layout has no use for take part too.
  mlir::Value exists(TileBuilder &builder, mlir::Value thread, mlir::Value number, bool withCopies = false) const;

  bool isPadded(unsigned axis) const { return !llvm::isPowerOf2_64(shape[axis]) && axis != fittedAxis; }

  llvm::SmallVector<int64_t> shape;
  Bits registerBits;
  Bits threadBits;
  /// The threads that would hold the padding of this axis do not exist.
  std::optional<unsigned> fittedAxis = std::nullopt;
};

} // namespace kernelc::tile
