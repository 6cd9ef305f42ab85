/// Work on a thread of its own, with a stack that deeply nested programs do not overflow.
#pragma once

#include "llvm/Support/thread.h"

#include <optional>
#include <utility>

namespace kernelc {

/// Starts at once. `get` must be called, once.
template <typename Result>
class Task {
public:
  /// The stack is address space only: its pages cost memory once they are touched.
  template <typename Function>
  explicit Task(Function work, unsigned stackBytes = 256U << 20)
      : thread(std::optional(stackBytes), [this, work = std::move(work)] { result.emplace(work()); }) {}

  Task(const Task &) = delete;
  Task &operator=(const Task &) = delete;

  Result get() {
    thread.join();
    return std::move(*result);
  }

private:
  std::optional<Result> result;
  llvm::thread thread;
};

} // namespace kernelc
