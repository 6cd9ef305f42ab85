#include "Workspace.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

namespace kernelc {

Workspace::~Workspace() {
  if (!folder.empty())
    llvm::sys::fs::remove_directories(folder);
}

llvm::Error Workspace::create() {
  llvm::SmallString<64> created;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("kernelc", created))
    return llvm::createStringError("cannot create the temporary folder '" + created + "': " + error.message());
  folder = created;
  return llvm::Error::success();
}

llvm::Error Workspace::write(llvm::StringRef name, llvm::StringRef contents) const {
  return llvm::writeToOutput(pathOf(name), [&](llvm::raw_ostream &out) {
    out << contents;
    return llvm::Error::success();
  });
}

llvm::Expected<std::string> Workspace::read(llvm::StringRef name) const {
  auto buffer = llvm::MemoryBuffer::getFile(pathOf(name));
  if (!buffer)
    return llvm::createFileError(pathOf(name), buffer.getError());
  return (*buffer)->getBuffer().str();
}

llvm::Error Workspace::run(llvm::StringRef program, llvm::ArrayRef<std::string> arguments) const {
  return execute(program, arguments, folder, /*input=*/"", /*output=*/pathOf("log"));
}

llvm::Expected<std::string> Workspace::filter(llvm::StringRef program, llvm::ArrayRef<std::string> arguments,
                                              llvm::StringRef input, llvm::StringRef currentFolder) const {
  if (llvm::Error error = write("input", input))
    return error;
  if (llvm::Error error = execute(program, arguments, currentFolder, pathOf("input"), pathOf("output")))
    return error;
  return read("output");
}

llvm::Error Workspace::execute(llvm::StringRef program, llvm::ArrayRef<std::string> arguments,
                               llvm::StringRef currentFolder, llvm::StringRef input, llvm::StringRef output) const {
  // ExecuteAndWait cannot set the current folder. `env -C` would take a program with `=` in its path for a variable.
  llvm::SmallVector<llvm::StringRef> command = {"/bin/sh", "-c",          R"(cd -- "$1" && shift && exec "$@")",
                                                "sh",      currentFolder, program};
  command.append(arguments.begin(), arguments.end());

  std::string logPath = pathOf("log");
  std::optional<llvm::StringRef> redirects[] = {input, output, logPath};
  std::string launchError;
  if (llvm::sys::ExecuteAndWait(command.front(), command, std::nullopt, redirects, 0, 0, &launchError) == 0)
    return llvm::Error::success();
  std::string log = llvm::expectedToOptional(read("log")).value_or("");
  return llvm::createStringError("'" + program + "' failed: " + (log.empty() ? launchError : log));
}

} // namespace kernelc
