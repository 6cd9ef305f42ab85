/// What the imported C headers declare, in the language's terms.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"
#include "kernelc/Support/SourceFile.h"

#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <variant>

namespace kernelc {

struct ImportedHeader {
  std::string path;
  /// For an `#include`: the path from the main file's folder, or from an `-I` folder.
  std::string spelling;
  /// Of the `import`.
  SourceLoc loc;
  /// Whether C may include it twice.
  bool isGuarded = false;
};

/// With Clang's layout, in which each field is aligned. No other struct or item of the program has its name.
struct HeaderStruct : StructInterface {
  SourceLoc loc;
  /// `struct Tag` or a typedef; empty if C has no name for it.
  std::string cType;
  /// Whether it is defined inside another struct, where C++ gives it another name than C does.
  bool isNested = false;
  /// The import that brought it.
  unsigned header = 0;

  bool hasTag() const { return cType.starts_with("struct "); }
};

/// What keeps a declaration from being imported, such as "'flags' is a bit field".
struct ImportObstacle {
  std::string text;
  SourceLoc loc;
};

struct HeaderItem {
  /// A type's `structIndex` is into `HeaderItems::structs`.
  using Meaning = std::variant<ImportObstacle, ValueType, llvm::APSInt, double, bool>;

  SourceLoc loc;
  Meaning meaning;
};

struct HeaderItems {
  std::vector<ImportedHeader> headers;
  /// The imported headers and those that they include, apart from the system's.
  std::vector<std::string> filesRead;
  /// Each comes after those that it contains.
  std::vector<HeaderStruct> structs;
  std::map<std::string, HeaderItem, std::less<>> byName;
  /// The macros and typedefs, the system's too, which C that follows the headers must not use for anything else.
  llvm::StringSet<> takenInC;
};

} // namespace kernelc
