#include "kernelc/Toolchain/CudaCompiler.h"

#include "CudaParts.h"
#include "Nvrtc.h"
#include "Workspace.h"
#include "kernelc/Interface/Targets.h"
#include "kernelc/Toolchain/Task.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/Threading.h"

#include <fmt/format.h>

#include <atomic>
#include <deque>
#include <functional>

namespace kernelc {
namespace {

struct Image {
  /// `elf` or `ptx`, as fatbinary names them.
  std::string kind;
  /// "80", or "90a".
  std::string arch;
  std::string contents = {};
};

/// Each takes some 50 MB.
constexpr size_t maxNvrtcThreads = 16;
/// One for each core. A number would differ between machines, and ptxas writes the flag into its output.
constexpr const char *ptxasThreads = "--split-compile=0";

/// A worker only waits for other programs, and needs no room for deep recursion.
constexpr unsigned workerStackBytes = 8U << 20;

using Text = llvm::Expected<std::string>;
using Notice = llvm::function_ref<void()>;

/// A mistake in the source fails all jobs alike, so the first message is enough.
llvm::Expected<std::vector<std::string>> runJobs(llvm::ArrayRef<size_t> order, size_t threads,
                                                 llvm::function_ref<Text(size_t)> job, Notice onIdleCore) {
  size_t count = order.size();
  std::vector<std::string> results(count), errors(count);
  std::atomic<size_t> next = 0;
  auto work = [&] {
    for (size_t turn = next++; turn < count; turn = next++)
      errors[order[turn]] = llvm::toString(job(order[turn]).moveInto(results[order[turn]]));
    onIdleCore();
    return true;
  };
  std::deque<Task<bool>> workers;
  while (workers.size() < std::min(count, threads))
    workers.emplace_back(work, workerStackBytes);
  for (Task<bool> &worker : workers)
    worker.get();

  for (const std::string &error : errors)
    if (!error.empty())
      return llvm::createStringError(error);
  return results;
}

/// Threads beyond the cores would take time from Clang, which has only one and would then finish last and alone.
size_t threadsForEach(size_t images) {
  size_t cores = llvm::hardware_concurrency().compute_thread_count();
  return llvm::divideCeil(std::min(cores, maxNvrtcThreads), images);
}

Text compileParts(const CudaSource &source, const std::string &arch, size_t threads, Notice onIdleCore) {
  std::string target = "compute_" + arch;
  if (source.hasNativeCode || source.lineInfo)
    return runNvrtc(source, target);

  CudaParts parts(source.text);
  auto compilePart = [&](size_t part) { return runNvrtc({parts.sourceOf(part), source.fileName}, target); };
  llvm::Expected<std::vector<std::string>> ptx = runJobs(parts.longestFirst(), threads, compilePart, onIdleCore);
  if (!ptx)
    return ptx.takeError();
  // A part with only Hopper's kernels is empty for other GPUs, and NVRTC then names its variables at random.
  auto hasKernel = [](llvm::StringRef part) { return part.contains("\n.visible .entry "); };
  if (llvm::any_of(*ptx, hasKernel))
    llvm::erase_if(*ptx, std::not_fn(hasKernel));
  return joinPtx(*ptx);
}

Text assemble(llvm::StringRef ptx, const std::string &arch, bool lineInfo) {
  Workspace workspace;
  if (llvm::Error error = workspace.create())
    return error;
  if (llvm::Error error = workspace.write("module.ptx", ptx))
    return error;
  std::vector<std::string> arguments = {
      "--gpu-name=sm_" + arch,      "--disable-warnings", "--fmad=false", ptxasThreads,
      "--output-file=module.cubin", "module.ptx"};
  if (lineInfo)
    arguments.emplace_back("--generate-line-info");
  if (llvm::Error error = workspace.run(cudaToolPath("ptxas"), arguments))
    return error;
  return workspace.read("module.cubin");
}

llvm::Expected<std::vector<Image>> compileImages(const CudaSource &source, llvm::ArrayRef<unsigned> archs,
                                                 Notice onIdleCore) {
  // Hopper's own instructions are for source that asks for them, since PTX that is to run elsewhere may then have to be
  // compiled apart.
  bool asksForHopper = source.text.contains("__CUDA_ARCH_FEAT_SM90_ALL");
  std::vector<Image> images;
  for (unsigned arch : archs)
    images.push_back({"elf", std::to_string(arch) + (arch == hopperArch && asksForHopper ? "a" : "")});
  Image portable{"ptx", std::to_string(archs.front())};
  bool isApart = portable.arch != images.front().arch;
  if (isApart)
    images.push_back(portable);

  auto compileImage = [&](size_t number) -> Text {
    Text ptx = compileParts(source, images[number].arch, threadsForEach(images.size()), onIdleCore);
    if (!ptx || images[number].kind == portable.kind)
      return ptx;
    if (images[number].arch == portable.arch)
      portable.contents = *ptx;
    return assemble(*ptx, images[number].arch, source.lineInfo);
  };
  llvm::Expected<std::vector<std::string>> contents =
      runJobs(llvm::to_vector(llvm::seq(images.size())), images.size(), compileImage, onIdleCore);
  if (!contents)
    return contents.takeError();
  for (auto [image, text] : llvm::zip_equal(images, *contents))
    image.contents = std::move(text);
  if (!isApart)
    images.push_back(std::move(portable));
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
  if (llvm::Error error = workspace.run(cudaToolPath("fatbinary"), arguments))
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
    if (llvm::Error error =
            runNvrtc({source, "native.cu", /*hasNativeCode=*/true}, fmt::format("sm_{}", arch)).takeError())
      return parseErrors(llvm::toString(std::move(error)));
  return {};
}

llvm::Expected<std::string> compileToPtx(const CudaSource &source, unsigned arch) {
  return compileParts(source, std::to_string(arch), threadsForEach(1), [] {});
}

llvm::Expected<std::string> compileToFatbin(const CudaSource &source, llvm::ArrayRef<unsigned> archs,
                                            Notice onIdleCore) {
  llvm::Expected<std::vector<Image>> images = compileImages(source, archs, onIdleCore);
  if (!images)
    return images.takeError();
  return packImages(*images);
}

} // namespace kernelc
