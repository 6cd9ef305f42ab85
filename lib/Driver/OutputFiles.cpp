#include "kernelc/Driver/OutputFiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

namespace fs = llvm::sys::fs;

namespace kernelc {
namespace {

/// Removes, when it goes, whatever it made and did not commit.
class Transaction {
public:
  explicit Transaction(llvm::ArrayRef<std::string> inputs) : inputs(inputs) {}

  ~Transaction() {
    for (Staged &file : staged)
      llvm::consumeError(file.temporary.discard());
    for (const std::string &folder : llvm::reverse(createdFolders))
      std::ignore = fs::remove(folder);
  }

  llvm::Error stage(const OutputFile &file) {
    // A symbolic link is written through, not replaced.
    std::error_code error;
    std::string destination =
        std::filesystem::weakly_canonical(std::filesystem::current_path(error) / file.path, error);
    if (error)
      return llvm::errorCodeToError(error);
    if (llvm::Error refusal = checkReplaceable(destination))
      return refusal;

    llvm::StringRef folder = llvm::sys::path::parent_path(destination);
    if (llvm::Error failure = createFolder(folder))
      return failure;
    unsigned mode = fs::all_read | fs::all_write | (file.executable ? fs::all_exe : fs::no_perms);
    llvm::Expected<fs::TempFile> temporary = fs::TempFile::create(folder + "/.kernelc-%%%%%%%%.tmp", mode);
    if (!temporary)
      return temporary.takeError();
    staged.push_back({std::move(*temporary), destination});
    return write(staged.back().temporary.FD, file.contents);
  }

  llvm::Error commit() {
    while (!staged.empty()) {
      Staged file = staged.pop_back_val();
      if (llvm::Error error = file.temporary.keep(file.destination))
        return llvm::createFileError(file.destination, std::move(error));
    }
    createdFolders.clear();
    return llvm::Error::success();
  }

private:
  struct Staged {
    fs::TempFile temporary;
    std::string destination;
  };

  llvm::Error checkReplaceable(const std::string &destination) const {
    if (fs::exists(destination) && !fs::is_regular_file(destination))
      return llvm::createStringError("it is not a regular file");
    if (llvm::any_of(inputs, [&](const std::string &input) { return fs::equivalent(input, destination); }))
      return llvm::createStringError("it is one of the inputs");
    if (llvm::any_of(staged, [&](const Staged &file) { return file.destination == destination; }))
      return llvm::createStringError("another output has the same name");
    return llvm::Error::success();
  }

  llvm::Error createFolder(llvm::StringRef folder) {
    if (fs::exists(folder))
      return llvm::Error::success();
    if (llvm::Error error = createFolder(llvm::sys::path::parent_path(folder)))
      return error;
    if (std::error_code error = fs::create_directory(folder, /*IgnoreExisting=*/true, fs::all_all))
      return llvm::errorCodeToError(error);
    createdFolders.push_back(folder.str());
    return llvm::Error::success();
  }

  static llvm::Error write(int descriptor, llvm::StringRef contents) {
    llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
    out << contents;
    std::error_code error = out.error();
    out.clear_error();
    return llvm::errorCodeToError(error);
  }

  llvm::ArrayRef<std::string> inputs;
  llvm::SmallVector<Staged, 0> staged;
  std::vector<std::string> createdFolders;
};

} // namespace

llvm::Error writeOutputFiles(llvm::ArrayRef<OutputFile> files, llvm::ArrayRef<std::string> inputs) {
  Transaction transaction(inputs);
  for (const OutputFile &file : files)
    if (llvm::Error error = transaction.stage(file))
      return llvm::createStringError("cannot write '" + file.path + "': " + llvm::toString(std::move(error)));
  return transaction.commit();
}

} // namespace kernelc
