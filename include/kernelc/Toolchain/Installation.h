/// The files that are installed with kernelc.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <string>

namespace kernelc {

/// `relative` starts at the folder that holds this program's bin/, wherever that has been moved.
inline std::string installedPath(llvm::StringRef relative) {
  std::string program = llvm::sys::fs::getMainExecutable("kernelc", nullptr);
  return (llvm::sys::path::parent_path(llvm::sys::path::parent_path(program)) + "/" + relative).str();
}

} // namespace kernelc
