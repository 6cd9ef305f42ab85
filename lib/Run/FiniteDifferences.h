/// Judges a claimed slope by finite differences.
///
/// No one step suits all kernels: they differ in scale, may compute in less precision than they store, and have kinks
/// and jumps. So steps are tried from large to small. One that reproduces the claim settles the matter. Otherwise the
/// step with the least uncertainty decides, where the uncertainty is what its two sides and its neighbours disagree by.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>
#include <optional>

namespace kernelc::run {

/// The change of the function divided by the step, and how far rounding of the results alone could move that.
struct Quotient {
  double slope = 0;
  double rounding = 0;
};

struct Claim {
  double slope = 0;
  /// Of the coarsest type involved.
  double epsilon = 0;
  /// The size of comparable slopes. An error far below it is taken for rounding.
  double scale = 0;
  /// Steps are relative, from 1/16 down to this.
  double smallestStep = 0;
};

struct Judgement {
  enum class Verdict : uint8_t { Agrees, Undecided, Differs };
  Verdict verdict;
  double estimate;
};

/// `quotient` takes a step of either sign, and gives nothing where the function is not finite there.
Judgement judge(const Claim &claim, llvm::function_ref<std::optional<Quotient>(double step)> quotient);

} // namespace kernelc::run
