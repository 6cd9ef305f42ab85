#include "kernelc/Toolchain/CudaCompiler.h"

#include "Nvrtc.h"
#include "Workspace.h"
#include "kernelc/Toolchain/Task.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <fmt/format.h>

#include <deque>

namespace kernelc {
namespace {

struct Image {
  /// `elf` or `ptx`, as fatbinary names them.
  std::string kind;
  unsigned arch;
  std::string contents;
};

llvm::Expected<std::vector<Image>> compileImages(llvm::StringRef source, llvm::StringRef fileName,
                                                 llvm::ArrayRef<unsigned> archs) {
  std::deque<Task<llvm::Expected<DeviceCode>>> tasks;
  for (unsigned arch : archs)
    tasks.emplace_back([=] { return runNvrtc(source, fileName, arch); });

  // A mistake in the source fails for every architecture alike, so the first message is enough.
  std::optional<std::string> firstError;
  std::vector<Image> images;
  for (auto [arch, task] : llvm::zip_equal(archs, tasks)) {
    llvm::Expected<DeviceCode> code = task.get();
    if (!code) {
      firstError = firstError.value_or(llvm::toString(code.takeError()));
      continue;
    }
    images.push_back({"elf", arch, std::move(code->cubin)});
    if (arch == archs.front())
      images.push_back({"ptx", arch, std::move(code->ptx)});
  }
  if (firstError)
    return llvm::createStringError(*firstError);
  return images;
}

llvm::Expected<std::string> packImages(llvm::ArrayRef<Image> images) {
  Workspace workspace;
  if (llvm::Error error = workspace.create())
    return error;

  std::vector<std::string> arguments = {"--64", "--create=module.fatbin"};
  for (const Image &image : images) {
    std::string name = fmt::format("sm_{}.{}", image.arch, image.kind);
    if (llvm::Error error = workspace.write(name, image.contents))
      return error;
    arguments.push_back(fmt::format("--image3=kind={},sm={},file={}", image.kind, image.arch, name));
  }
  if (llvm::Error error = workspace.run(fatbinaryPath(), arguments))
    return error;
  return workspace.read("module.fatbin");
}

std::vector<SnippetError> parseErrors(llvm::StringRef log) {
  llvm::Regex form(R"(^(.+)\(([0-9]+)\): (catastrophic )?error[^:]*: (.*)$)");
  std::vector<SnippetError> errors;
  for (llvm::StringRef line : llvm::split(log, '\n')) {
    llvm::SmallVector<llvm::StringRef> groups;
    if (unsigned number = 0; form.match(line, &groups) && llvm::to_integer(groups[2], number))
      errors.push_back({{{groups[1].str(), number, 1}, groups.back().str()}});
  }
  if (errors.empty())
    errors.push_back({{{"kernelc"}, log.str()}});
  return errors;
}

} // namespace

std::vector<SnippetError> checkCudaSyntax(llvm::StringRef source, llvm::ArrayRef<unsigned> archs) {
  for (unsigned arch : archs)
    if (llvm::Error error = runNvrtc(source, "native.cu", arch).takeError())
      return parseErrors(llvm::toString(std::move(error)));
  return {};
}

llvm::Expected<std::string> compileToPtx(llvm::StringRef source, llvm::StringRef fileName, unsigned arch) {
  llvm::Expected<DeviceCode> code = runNvrtc(source, fileName, arch);
  if (!code)
    return code.takeError();
  return std::move(code->ptx);
}

llvm::Expected<std::string> compileToFatbin(llvm::StringRef source, llvm::StringRef fileName,
                                            llvm::ArrayRef<unsigned> archs) {
  llvm::Expected<std::vector<Image>> images = compileImages(source, fileName, archs);
  if (!images)
    return images.takeError();
  return packImages(*images);
}

} // namespace kernelc
