/// A temporary folder in which an outside program runs.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <string>

namespace kernelc {

/// The program sees its files under fixed relative names, so the folder's random name cannot reach its output.
class Workspace {
public:
  Workspace() = default;
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  llvm::Error create();
  llvm::Error write(llvm::StringRef name, llvm::StringRef contents) const;
  llvm::Expected<std::string> read(llvm::StringRef name) const;
  /// `program` is a path, or a name on the PATH. If it fails, the error holds what it printed.
  llvm::Error run(llvm::StringRef program, llvm::ArrayRef<std::string> arguments) const;
  /// The same for a program that turns its standard input into its standard output, and runs in `currentFolder`.
  llvm::Expected<std::string> filter(llvm::StringRef program, llvm::ArrayRef<std::string> arguments,
                                     llvm::StringRef input, llvm::StringRef currentFolder) const;

private:
  /// `input` and `output` are paths. An empty `input` gives none.
  llvm::Error execute(llvm::StringRef program, llvm::ArrayRef<std::string> arguments, llvm::StringRef currentFolder,
                      llvm::StringRef input, llvm::StringRef output) const;
  std::string pathOf(llvm::StringRef name) const { return (folder + "/" + name).str(); }

  llvm::SmallString<64> folder;
};

} // namespace kernelc
