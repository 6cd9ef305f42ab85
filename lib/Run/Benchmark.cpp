#include "Benchmark.h"

#include "Errors.h"

#include <chrono>

namespace kernelc::run {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr size_t fewestLaunches = 5;
constexpr size_t mostLaunches = 1000;
constexpr Seconds budget(1);

std::string formatTime(Seconds time) {
  double seconds = time.count();
  if (seconds < 1e-3)
    return fmt::format("{:.1f} us", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

/// A counter or a map that filled up from launch to launch would change the work, or fault. Other arrays stay as they
/// are, since copying them would disturb the caches.
llvm::Error restoreInputs(Call &call, const kc_kernel_info &kernel, const std::vector<HostArray> &arguments) {
  for (size_t number = 0; number < arguments.size(); ++number) {
    uint32_t use = kernel.parameters[number].use;
    if ((use & KC_USE_WRITTEN) && (use & KC_USE_READ))
      RETURN_IF_ERROR(call.upload(number, arguments[number]));
  }
  return call.zeroGlobals();
}

} // namespace

llvm::Error benchmark(const Program &program, const KernelInterface &kernel, const std::vector<HostArray> &arguments,
                      llvm::raw_ostream &out) {
  const kc_kernel_info &info = program.infoOf(kernel);
  Call call(program);
  RETURN_IF_ERROR(call.addAll(kernel, arguments));
  std::vector<Seconds> times;
  Clock::time_point end = Clock::now() + std::chrono::duration_cast<Clock::duration>(budget);
  while (times.size() < fewestLaunches || (times.size() < mostLaunches && Clock::now() < end)) {
    RETURN_IF_ERROR(restoreInputs(call, info, arguments));
    Clock::time_point start = Clock::now();
    RETURN_IF_ERROR(call.launch(info));
    times.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  out << fmt::format("{} on {}: median {}, fastest {}, of {} launches\n", kernel.name,
                     kc_stream_device_name(program.stream), formatTime(times[times.size() / 2]),
                     formatTime(times.front()), times.size());
  return llvm::Error::success();
}

} // namespace kernelc::run
