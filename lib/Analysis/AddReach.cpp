#include "kernelc/Analysis/AddReach.h"

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Dialect/Array/IR/Views.h"

using namespace mlir;

namespace kernelc {

constexpr int64_t maxReach = 1 << 20;

/// Whether the form is plus or minus the grid's first index, plus something fixed at launch.
static bool followsFirstAxis(AffineForms &forms, const Polynomial &form, array::GridOp grid) {
  Symbol index = forms.symbolOf(grid.getBody()->getArgument(0));
  std::optional<Polynomial> step = form.coefficientOf(index);
  if (step != Polynomial(1) && step != Polynomial(-1))
    return false;
  return llvm::all_of(form.getTerms(), [&](const Polynomial::Term &term) {
    return llvm::all_of(term.symbols, [&](Symbol symbol) {
      return symbol == index || areComputableOutside(forms.valueOf(symbol), grid);
    });
  });
}

static std::optional<unsigned> reachByArrayAxis(array::GridOp grid, ArrayRef<array::AccessOpInterface> accesses,
                                                unsigned axis) {
  AffineForms forms;
  auto formOf = [&](array::AccessOpInterface access) { return forms.formOf(access.getIndices()[axis]); };
  Polynomial first = formOf(accesses.front());
  if (!followsFirstAxis(forms, first, grid))
    return std::nullopt;

  Integer least(0), greatest(0);
  for (array::AccessOpInterface access : accesses) {
    std::optional<Integer> distance = (formOf(access) - first).asConstant();
    if (!distance)
      return std::nullopt;
    least = std::min(least, *distance);
    greatest = std::max(greatest, *distance);
  }
  return greatest - least <= maxReach ? std::optional(unsigned(int64_t(greatest - least))) : std::nullopt;
}

std::optional<unsigned> reachAlongFirstAxis(array::GridOp grid, ArrayRef<array::AccessOpInterface> accesses) {
  if (grid.getLower().empty())
    return 0;
  array::AccessOpInterface first = accesses.front();
  for (unsigned axis : llvm::seq<unsigned>(cast<array::ViewType>(array::rootOf(first.getView()).getType()).getRank()))
    if (std::optional<unsigned> reach = reachByArrayAxis(grid, accesses, axis))
      return reach;
  return std::nullopt;
}

std::optional<unsigned> innerReachAlongFirstAxis(array::GridOp grid, ArrayRef<array::AccessOpInterface> accesses) {
  Shifts shifts(grid, 0);
  int64_t least = 0, greatest = 0;
  for (array::AccessOpInterface access : accesses) {
    std::optional<int64_t> shift = access.getIndices().empty() ? std::nullopt : shifts.shiftOf(access.getIndices()[0]);
    if (!shift)
      return std::nullopt;
    least = std::min(least, *shift);
    greatest = std::max(greatest, *shift);
  }
  return greatest - least;
}

} // namespace kernelc
