/// The variables that are visible at one point of a function.
#pragma once

#include "kernelc/Sema/Tree.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/ScopeExit.h"

namespace kernelc::sema {

class Scope {
public:
  const Variable *find(llvm::StringRef name) const { return visible.lookup(name); }

  std::vector<llvm::StringRef> names() const {
    std::vector<llvm::StringRef> result;
    llvm::append_range(result, llvm::make_first_range(hidden));
    return result;
  }

  void add(const Variable &variable) {
    hidden.emplace_back(variable.name, std::exchange(visible[variable.name], &variable));
  }

  /// What is added from now on is visible only as long as the result lives.
  [[nodiscard]] auto open() {
    return llvm::scope_exit([this, count = hidden.size()] {
      for (; hidden.size() > count; hidden.pop_back())
        visible[hidden.back().first] = hidden.back().second;
    });
  }

private:
  llvm::DenseMap<llvm::StringRef, const Variable *> visible;
  /// For each addition, what its name meant before.
  std::vector<std::pair<llvm::StringRef, const Variable *>> hidden;
};

} // namespace kernelc::sema
