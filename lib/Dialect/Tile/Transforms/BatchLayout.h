/// Which thread of a batch holds which element of which of its rows.
///
/// A tile of a batch is an array of [slots, 4]. A slot holds one element of four rows, so that it is one wide access to
/// shared memory. Those four rows are a group, and lie `groups` apart. Slots go to the threads in turn.
#pragma once

#include "TileBuilder.h"

namespace kernelc::tile {

struct BatchLayout {
  static constexpr int64_t rowsInGroup = 4;

  int64_t length = 0;
  int64_t groups = 0;
  /// So many neighbouring slots hold the same element. The more, the fewer of a gather's lanes meet in a bank, and the
  /// more cache lines an access to the rows touches.
  int64_t abreast = 0;
  int64_t threads = 0;

  /// The best for rows of a length, with no more than `maxThreads` if it can do with so few.
  static BatchLayout choose(int64_t length, int64_t maxThreads);

  int64_t rows() const { return groups * rowsInGroup; }
  int64_t usedSlots() const { return groups * length; }
  /// If a few more fill the threads, they repeat the last one, so that no thread has to test for them.
  int64_t slots() const;
  /// Whether accesses to the rows are so scattered that it pays to make them in another layout.
  bool scattersRows() const;
  /// That layout, whose slots are in the order of memory.
  BatchLayout alongRows() const;

  struct Position {
    mlir::Value group;
    mlir::Value element;
  };
  Position positionOf(TileBuilder &builder, mlir::Value slot) const;
  mlir::Value slotOf(TileBuilder &builder, Position position) const;

  /// Where a slot lies in shared memory on its way to the other layout.
  mlir::Value withGaps(TileBuilder &builder, mlir::Value slot) const;
  int64_t slotsWithGaps() const;
};

} // namespace kernelc::tile
