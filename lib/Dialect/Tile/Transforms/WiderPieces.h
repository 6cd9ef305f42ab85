/// Of a warpgroup's sums, a thread has two neighbours and a warp 32 bytes of a row. The cache takes as long to write
/// those as twice as many. So for a step that writes such a tile to an array, pairs of lanes trade half of their
/// registers, and each has four neighbours. Steps that take turns at combining the sums with a window trade already,
/// and their tiles keep the wider layout. Other loads would lose more than they gain, as the trade makes registers
/// spill.
#pragma once

#include "EachDistributor.h"

namespace kernelc::tile {

class WiderPieces {
public:
  /// Before any step is distributed.
  static void markTiles(array::KernelOp kernel, const Placement &placement);
  static bool isWider(mlir::Value view);
  static bool suit(EachOp each, const Program &program);

  /// Builds wherever its builder stands.
  WiderPieces(TileBuilder &builder, const Program &program, LinearLayout sums);

  const LinearLayout &getLayout() const { return layout; }
  /// What the step reads in place of a tile's registers.
  mlir::Value standIn(mlir::Value registers);
  /// Before the step's code for the piece that starts at this register.
  void trade(int64_t first);

private:
  TileBuilder &builder;
  LinearLayout layout;
  mlir::Value isEven;
  llvm::MapVector<mlir::Value, mlir::Value> standIns;
};

} // namespace kernelc::tile
