/// Tells the launcher how a variant's programs lie over those that the user wrote.
#pragma once

#include "SeparableAxes.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"

namespace kernelc::tile {

/// As `kc_span`.
struct Span {
  int64_t given = 0, taken = 0;
  std::optional<WrittenWindow> edge = std::nullopt;
};
using Spans = std::array<Span, 2>;

inline std::array<int32_t, 2> fieldsOf(std::optional<WrittenWindow> edge) {
  if (!edge)
    return {-1, 0};
  return {int32_t(llvm::cast<mlir::BlockArgument>(edge->array.getSource()).getArgNumber()), int32_t(edge->axis)};
}

/// For `machine::joinedMark` and `machine::cutsMark`.
inline void markSpans(array::KernelOp kernel, llvm::StringRef mark, const Spans &spans) {
  llvm::SmallVector<int32_t> fields;
  for (auto [given, taken, edge] : spans) {
    fields.append({int32_t(given), int32_t(taken)});
    llvm::append_range(fields, fieldsOf(edge));
  }
  kernel->setAttr(mark, mlir::DenseI32ArrayAttr::get(kernel.getContext(), fields));
}

inline bool isEdgeOfJoined(array::KernelOp kernel, const WrittenWindow &window) {
  auto spans = kernel->getAttrOfType<mlir::DenseI32ArrayAttr>(machine::joinedMark);
  return spans && llvm::any_of(std::array{2, 6}, [&](size_t first) {
           return llvm::equal(spans.asArrayRef().slice(first, 2), fieldsOf(window));
         });
}

} // namespace kernelc::tile
