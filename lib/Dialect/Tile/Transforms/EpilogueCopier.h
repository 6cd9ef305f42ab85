/// Where a block stays for several programs, their windows travel while the tensor cores work: the read during the last
/// trips, and the write during the next program's first. With a read they share a buffer that nothing else uses. A
/// write alone borrows the stage that the head start leaves empty.
#pragma once

#include "BulkCopies.h"
#include "Epilogue.h"

namespace kernelc::tile {

/// Builds wherever its builder stands. The steps stay, for arrays that bulk copies cannot reach.
class EpilogueCopier {
public:
  /// Before the loop, and before the arrivals are opened.
  EpilogueCopier(TileBuilder &builder, Epilogue found, BulkCopier &operands);

  bool reads() const { return epilogue.read.has_value(); }
  /// Before the barrier of a refill.
  void freeStage();
  /// Once for each program.
  void startRead();
  /// After the loop, and before its barrier. The buffer is then the threads' to use.
  void await();
  /// After that barrier, if the block has a next program.
  void rewind();
  /// Last of all.
  void replaceSteps();

private:
  /// Of one copy.
  struct Route {
    mlir::Value map;
    Values corner;
    mlir::Value isOpen;
  };

  Route buildRoute(const Epilogue::Copy &copy);
  void onOwnWarp(llvm::function_ref<void()> body);
  void moveToFallback(mlir::Operation *step, mlir::Block *fallback);
  void replaceRead(const Epilogue::Copy &copy);
  void replaceWrite(const Epilogue::Copy &copy);

  TileBuilder &builder;
  Epilogue epilogue;
  BulkCopier &operands;
  array::LocalOp buffer;
  Route ofRead;
  mlir::Value arrival;
};

} // namespace kernelc::tile
