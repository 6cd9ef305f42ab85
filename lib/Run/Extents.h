/// The extents of the arrays that the runner makes.
#pragma once

#include "HostArray.h"
#include "Program.h"

#include <map>

namespace kernelc::run {

/// An argument on its way. An array that is yet to be made has no `value`, and no `extents` unless the user gave them.
struct PartialArgument {
  std::optional<HostArray> value;
  std::optional<Shape> extents;
};

/// Gives each argument the extents that it lacks, from those of the others and from `named`, such as `n`.
llvm::Error inferExtents(const Program &program, const KernelInterface &kernel, std::map<std::string, int64_t> named,
                         std::vector<PartialArgument> &arguments);

} // namespace kernelc::run
