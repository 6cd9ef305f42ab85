#include "kernelc/Support/LineDirective.h"

#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <functional>

namespace kernelc {

std::string lineDirective(llvm::StringRef file, unsigned line) {
  std::string name = file.str(), text;
  std::ranges::replace_if(name, std::not_fn(fitsInLineTable), '_');
  llvm::raw_string_ostream out(text);
  out << "#line " << line << " \"";
  out.write_escaped(name) << "\"\n";
  return text;
}

} // namespace kernelc
