/// The SSA value that each scalar of each variable has at the point where code is being emitted.
///
/// A branch is emitted by running `record` on both of its sides: what either one changed becomes a result of the
/// `scf.if`. Nothing is ever kept in memory.
#pragma once

#include "ScalarBuilder.h"

#include "llvm/ADT/MapVector.h"

namespace kernelc::irgen {

using Slot = unsigned;

class Slots {
public:
  using Changes = llvm::SmallMapVector<Slot, Value, 4>;

  explicit Slots(ScalarBuilder &builder) : builder(builder) {}

  /// A slot holds zero until it is written. The name may be empty.
  Slot add(mlir::Type type, const llvm::Twine &name = "");
  /// Consecutive slots for the scalars of a value, or one for an array or a tile, with names like `body_pos_x`.
  Slot add(sema::Type type, llvm::StringRef name);

  Value read(Slot slot);
  Values read(Slot first, unsigned count);
  void write(Slot slot, Value value);
  /// Writes, and gives the op that made each value the name of its slot, unless it has one.
  void bind(Slot first, mlir::ValueRange values);
  /// `loc` under the name of the slot.
  mlir::Location named(Slot slot, mlir::Location loc) const;

  /// Runs `emit`, undoes its writes to the slots that existed before, and returns them.
  Changes record(llvm::function_ref<void()> emit);

private:
  struct Entry {
    mlir::Type type;
    mlir::StringAttr name;
    Value value;
  };

  ScalarBuilder &builder;
  std::vector<Entry> entries;
  /// Each write, with the value that it replaced.
  std::vector<std::pair<Slot, Value>> history;
};

/// How many slots, or SSA values, a value of this type takes.
inline unsigned valueCount(sema::Type type) { return type->isArray() ? 1 : type->scalarCount(); }

} // namespace kernelc::irgen
