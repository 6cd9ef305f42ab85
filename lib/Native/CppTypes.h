/// The C++ types and names under which sections see the language's.
#pragma once

#include "kernelc/Sema/Type.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace kernelc::native {

/// The name itself, or if C++ reserves it, with as many underscores after it as set it apart from `others`.
std::string cppName(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> others);

/// As generated kernels hold a scalar: integers are signed, and half floats are their bits.
llvm::StringRef flatType(ScalarKind kind);

class CppTypes {
public:
  explicit CppTypes(const sema::TypeTable &types);

  std::string spell(sema::Type type);
  /// Of the gradient of a value or an array.
  std::string spellGradient(sema::Type type);
  /// Visits the expression for each scalar of `value`, in memory order.
  void forEachScalar(sema::Type type, const std::string &value,
                     llvm::function_ref<void(ScalarKind, const std::string &)> visit) const;

  /// Of the structs and tuples that have been spelled.
  const std::string &definitions() const { return text; }

private:
  std::string spellAggregate(sema::Type type);
  void defineGradientPlace(sema::Type type);
  static std::string memberName(sema::Type aggregate, size_t index);

  llvm::SmallVector<llvm::StringRef> structNames;
  llvm::DenseMap<sema::Type, std::string> aggregates;
  llvm::DenseSet<sema::Type> gradientPlaces;
  std::string text;
};

inline bool isHalf(ScalarKind kind) { return sema::isFloat(kind) && sema::bitWidth(kind) == 16; }

} // namespace kernelc::native
