#include "RuntimeHeaders.h"

#include "Text.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Regex.h"

namespace kernelc {

std::string runtimeHeaders() {
  const char *text =
#include "runtime.h.inc"
      "\n"
#include "abi.h.inc"
      ;
  return replaceAll(text, "#include <kernelc/runtime.h>\n", "");
}

bool isRuntimeName(llvm::StringRef name) {
  if (!name.starts_with_insensitive("kc_"))
    return false;
  return llvm::Regex(("[^[:alnum:]_]" + name + "[^[:alnum:]_]").str()).match(runtimeHeaders());
}

} // namespace kernelc
