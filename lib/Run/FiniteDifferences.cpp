#include "FiniteDifferences.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace kernelc::run {
namespace {

using Verdict = Judgement::Verdict;

constexpr double largestStep = 1.0 / 16;
/// No power of two, at which rounding errors would repeat from step to step and so look like agreement.
constexpr double stepRatio = 3.7;
/// A claim differs if it is off by this many uncertainties.
constexpr double margin = 3;
/// An estimate that is more uncertain than this share of the slope confirms nothing.
constexpr double usefulUncertainty = 0.1;

struct Estimate {
  double slope;
  double uncertainty;
};

double toleranceFor(double epsilon) { return std::clamp(4 * std::sqrt(epsilon), 1e-5, 0.03); }

Estimate leastUncertain(const std::vector<Estimate> &estimates) {
  Estimate best = {NAN, INFINITY};
  for (size_t i = 0; i < estimates.size(); ++i) {
    auto distanceTo = [&](size_t other) {
      return other < estimates.size() ? std::abs(estimates[other].slope - estimates[i].slope) : 0;
    };
    double uncertainty = estimates[i].uncertainty + std::max(distanceTo(i - 1), distanceTo(i + 1));
    if (uncertainty < best.uncertainty)
      best = {estimates[i].slope, uncertainty};
    // Rounding has taken over. Still smaller steps may look certain, since a part in less precision stops moving.
    if (best.uncertainty < 0.01 * std::abs(best.slope) && uncertainty > 10 * best.uncertainty)
      break;
  }
  return best;
}

} // namespace

Judgement judge(const Claim &claim, llvm::function_ref<std::optional<Quotient>(double step)> quotient) {
  double tolerance = toleranceFor(claim.epsilon);
  std::vector<Estimate> estimates;
  for (double step = largestStep; step >= claim.smallestStep; step /= stepRatio) {
    std::optional<Quotient> ahead = quotient(step), behind = quotient(-step);
    if (!ahead || !behind)
      continue;
    double rounding = std::max(ahead->rounding, behind->rounding);
    double slope = (ahead->slope + behind->slope) / 2;
    bool isFlat = estimates.empty() && ahead->slope == 0 && behind->slope == 0 && claim.slope == 0;
    if (isFlat || std::abs(slope - claim.slope) < tolerance * std::abs(claim.slope))
      return {Verdict::Agrees, slope};
    estimates.push_back({slope, rounding + std::abs(ahead->slope - behind->slope) / 2});
  }

  if (estimates.size() < 2)
    return {Verdict::Undecided, NAN};
  Estimate best = leastUncertain(estimates);
  bool isUseful = best.uncertainty <= usefulUncertainty * std::max(std::abs(best.slope), claim.scale);
  if (!std::isfinite(claim.slope))
    return {isUseful ? Verdict::Differs : Verdict::Undecided, best.slope};
  if (std::abs(best.slope - claim.slope) > margin * best.uncertainty + tolerance * claim.scale)
    return {Verdict::Differs, best.slope};
  return {isUseful ? Verdict::Agrees : Verdict::Undecided, best.slope};
}

} // namespace kernelc::run
