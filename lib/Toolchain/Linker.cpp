#include "kernelc/Toolchain/Linker.h"

#include "Workspace.h"

#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/MemoryBuffer.h"

namespace kernelc {

llvm::Expected<std::string> replaceSection(llvm::StringRef object, llvm::StringRef section, llvm::StringRef contents) {
  auto binary = llvm::object::createBinary(llvm::MemoryBufferRef(object, "module.o"));
  if (!binary)
    return binary.takeError();

  llvm::objcopy::ConfigManager config;
  config.Common.UpdateSection.emplace_back(section, llvm::MemoryBuffer::getMemBufferCopy(contents));
  std::string updated;
  llvm::raw_string_ostream out(updated);
  if (llvm::Error error = llvm::objcopy::executeObjcopyOnBinary(config, **binary, out))
    return error;
  return updated;
}

llvm::Expected<std::string> linkSharedLibrary(llvm::StringRef object, const SharedLibraryOptions &options) {
  Workspace workspace;
  if (llvm::Error error = workspace.create())
    return error;
  if (llvm::Error error = workspace.write("module.o", object))
    return error;

  // -lm also brings libmvec, if the module calls vector math functions.
  std::vector<std::string> arguments = {"-shared",
                                        "-o",
                                        "module.so",
                                        "module.o",
                                        options.runtimePath,
                                        "-lm",
                                        "-Wl,--no-undefined",
                                        "-Wl,-rpath,$ORIGIN",
                                        "-Wl,-soname," + options.fileName,
                                        "-Wl,--defsym,kc_this_module=" + options.moduleInfoSymbol};
  if (llvm::Error error = workspace.run("cc", arguments))
    return error;
  return workspace.read("module.so");
}

} // namespace kernelc
