/// Writes all of a run's files, or none of them.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace kernelc {

struct OutputFile {
  std::string path;
  std::string contents;
  bool executable = false;
};

/// Creates missing folders, writes each file under a temporary name, and only then renames them all. A program that has
/// an old file open or loaded goes on seeing the old one. Refuses to overwrite any of `inputs`.
llvm::Error writeOutputFiles(llvm::ArrayRef<OutputFile> files, llvm::ArrayRef<std::string> inputs);

} // namespace kernelc
