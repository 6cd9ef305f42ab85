#include "Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace kernelc {

constexpr size_t maxLength = 200;

static bool isReserved(StringRef name) {
  static const StringSet<> words(
      from_range,
      split(
          "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return "
          "co_yield compl "
          "concept const const_cast consteval constexpr constinit continue decltype default defined delete do double "
          "dynamic_cast else enum explicit export extern false float for friend goto if import inline int long module "
          "mutable "
          "namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
          "reinterpret_cast "
          "requires restrict return short signed sizeof static static_assert static_cast struct switch template this "
          "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile while "
          "xor "
          "xor_eq linux unix assert offsetof printf va_arg va_copy va_end va_start blockDim blockIdx gridDim threadIdx "
          "warpSize kc simd vec mask",
          ' '));
  // Capitals could be a macro of either compiler, and CUDA has macros in lower case too.
  bool isCapitals = name.size() > 2 && llvm::none_of(name, isLower);
  return words.contains(name) || isCapitals || name.ends_with("_t") || name.starts_with("cuda") ||
         name.starts_with("KC_");
}

static std::string toIdentifier(StringRef wish) {
  std::string name;
  for (char character : wish.take_front(maxLength)) {
    // Underscores at the start or in pairs belong to the implementation.
    if (isAlnum(character))
      name += character;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  }
  if (name.empty() || isDigit(name.front()))
    name.insert(0, "t");
  if (isReserved(name) && name.back() != '_')
    name += '_';
  return name;
}

std::string Names::claim(StringRef wish) {
  std::string stem = toIdentifier(wish), name = stem;
  StringRef separator = stem.back() == '_' || stem == "t" ? "" : "_";
  while (isTaken(name))
    name = (stem + separator + Twine(++taken[stem])).str();
  taken[name];
  return name;
}

} // namespace kernelc
