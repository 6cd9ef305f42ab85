#include "Depfile.h"

namespace kernelc {
namespace {

std::string escape(llvm::StringRef path) {
  std::string escaped;
  for (char c : path) {
    if (c == ' ' || c == '#' || c == ':')
      escaped += '\\';
    else if (c == '$')
      escaped += '$';
    escaped += c;
  }
  return escaped;
}

} // namespace

std::string makeDepfile(llvm::StringRef target, llvm::ArrayRef<std::string> inputs) {
  std::string text = escape(target) + ":";
  for (const std::string &input : inputs)
    text += " " + escape(input);
  return text + "\n";
}

} // namespace kernelc
