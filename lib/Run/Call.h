/// A kernel's arguments, copied to the device.
#pragma once

#include "HostArray.h"
#include "Program.h"

#include <deque>

namespace kernelc::run {

/// The runtime's message for a status other than `KC_OK`.
llvm::Error check(kc_status status);

class Call {
public:
  explicit Call(const Program &program) : program(program) {}
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call();

  /// Adds the next argument. Residuals are given as their bytes.
  llvm::Error add(const ParameterInterface &parameter, const HostArray &value);
  /// Adds those of a kernel, which come first for its derivatives too.
  llvm::Error addAll(const KernelInterface &kernel, const std::vector<HostArray> &values);

  /// In both, `value` has the shape that the argument was added with.
  llvm::Error upload(size_t number, const HostArray &value);
  llvm::Error download(size_t number, HostArray &value) const;

  /// Makes the module's globals as they were before its first launch.
  llvm::Error zeroGlobals() const;
  /// Waits for the kernel, and reports its faults. Arguments past its last parameter are ignored.
  llvm::Error launch(const kc_kernel_info &kernel) const;
  llvm::Expected<size_t> residualBytes(const kc_kernel_info &kernel) const;

private:
  struct Argument {
    ParameterInterface::Kind kind;
    /// Of a value.
    std::vector<char> bytes;
    kc_array array;
    kc_buffer buffer;
  };

  const Program &program;
  std::deque<Argument> arguments;
  /// Into `arguments`, as `kc_launch` takes them.
  std::vector<const void *> pointers;
};

} // namespace kernelc::run
