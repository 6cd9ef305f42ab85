/// Sorts accesses into runs, so that those of one element and those of neighbours can be found.
#pragma once

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Prover.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include <deque>
#include <map>

namespace kernelc::machine {

/// The scalars of one type that lie at constant distances from each other.
struct Run {
  mlir::Value base;
  mlir::Type type;
  Polynomial start;
};

class Runs {
public:
  struct Place {
    /// An index into the runs.
    unsigned run = 0;
    int64_t position = 0;
  };

  Place placeOf(AccessOpInterface access) {
    Polynomial offset = forms.formOf(access.getOffset());
    Integer position = Interval::ofSigned(32).contains({offset.constantTerm(), offset.constantTerm()})
                           ? offset.constantTerm()
                           : Integer(0);
    Run run{access.getBase(), access.getScalarType(), offset - position};
    auto [entry, isNew] = numbers[{run.base, run.type}].try_emplace(run.start, runs.size());
    if (isNew)
      runs.push_back(run);
    return {entry->second, int64_t(position)};
  }

  const Run &operator[](unsigned number) const { return runs[number]; }
  const AffineForms &getForms() const { return forms; }

private:
  AffineForms forms;
  std::deque<Run> runs;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Type>, std::map<Polynomial, unsigned>> numbers;
};

} // namespace kernelc::machine
