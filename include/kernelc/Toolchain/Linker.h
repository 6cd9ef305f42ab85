/// What is done to an object file once it is compiled.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace kernelc {

/// `object` with other contents, of any size, in one of its sections.
llvm::Expected<std::string> replaceSection(llvm::StringRef object, llvm::StringRef section, llvm::StringRef contents);

struct SharedLibraryOptions {
  std::string fileName;
  /// Of libkernelc_rt.so, now. When it is loaded, the library looks for the runtime in its own folder.
  std::string runtimePath;
  /// The function that the library also exports as `kc_this_module`.
  std::string moduleInfoSymbol;
};

/// Links with `cc`.
llvm::Expected<std::string> linkSharedLibrary(llvm::StringRef object, const SharedLibraryOptions &options);

} // namespace kernelc
