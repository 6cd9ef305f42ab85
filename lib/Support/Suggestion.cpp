#include "kernelc/Support/Suggestion.h"

#include <algorithm>

namespace kernelc {

/// Comparing takes quadratic time, and nobody types a name this long.
constexpr size_t maxComparedLength = 64;

static bool swapsNeighbours(llvm::StringRef a, llvm::StringRef b) {
  size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  return a.size() == b.size() && at + 1 < a.size() && a[at] == b[at + 1] && a[at + 1] == b[at] &&
         a.substr(at + 2) == b.substr(at + 2);
}

llvm::StringRef closestName(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> candidates) {
  if (name.size() > maxComparedLength)
    return {};
  auto allowedEdits = static_cast<unsigned>(name.size() < 3 ? 0 : (name.size() + 1) / 3);
  // Ties go by the alphabet, since the candidates may come in any order.
  std::pair<unsigned, llvm::StringRef> best{allowedEdits + 1, ""};
  for (llvm::StringRef candidate : candidates) {
    if (candidate == name)
      continue;
    unsigned edits = swapsNeighbours(name, candidate)
                         ? 1
                         : name.edit_distance_insensitive(candidate, /*AllowReplacements=*/true, allowedEdits + 1);
    best = std::min(best, {edits, candidate});
  }
  return best.second;
}

} // namespace kernelc
