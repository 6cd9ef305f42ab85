#include "DerivativeCheck.h"

#include "Errors.h"
#include "FiniteDifferences.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <random>
#include <set>

namespace kernelc::run {
namespace {

using Role = KernelInterface::Role;
using Verdict = Judgement::Verdict;

/// Of a parameter's floats, this many are moved one at a time. Then all are moved together.
constexpr int64_t singleProbes = 48;

/// Which floats of a parameter move, and how far in a step of 1.
struct Move {
  int64_t number;
  double distance;
};
using Direction = std::vector<Move>;

/// A differentiated parameter.
struct Variable {
  size_t primal;
  /// The number of its gradient or tangent, among the derivative's parameters.
  size_t shadow;
  /// The argument, or one moved from it.
  HostArray input;
  /// What the gradient or tangent holds going in, and coming out.
  HostArray seed, derivative;

  // Of a `mut` parameter.
  HostArray result, movedResult;
  std::vector<double> weights;
};

/// Checks one derivative, by the slopes of the *loss*: a sum of the kernel's results with random weights.
class Checker {
public:
  Checker(const Program &program, const KernelInterface &kernel, const KernelInterface &derivative,
          const std::vector<HostArray> &arguments)
      : program(program), kernel(kernel), derivative(derivative), arguments(arguments), call(program) {}

  llvm::Error run(llvm::raw_ostream &out) {
    RETURN_IF_ERROR(prepare());
    if (isReverse())
      RETURN_IF_ERROR(computeGradients());
    llvm::Error errors = llvm::Error::success();
    for (Variable &variable : variables)
      errors = llvm::joinErrors(std::move(errors), checkVariable(variable, out));
    return errors;
  }

private:
  bool isReverse() const { return derivative.role == Role::Grad; }
  bool isResult(const Variable &variable) const { return kernel.parameters[variable.primal].isMutable; }

  /// Of either sign and of a size near 1, with few enough bits for any float type.
  double randomFactor() { return (engine() % 2 ? 1 : -1) * (0.5 + double(engine() % 128) / 256); }

  llvm::Error prepare() {
    const ModuleInterface &module = program.interface;
    RETURN_IF_ERROR(call.addAll(kernel, arguments));
    RETURN_IF_ERROR(call.zeroGlobals());
    RETURN_IF_ERROR(call.launch(program.infoOf(kernel)));
    for (size_t number = arguments.size(); number < derivative.parameters.size(); ++number) {
      const ParameterInterface &parameter = derivative.parameters[number];
      if (parameter.derivativeOf) {
        RETURN_IF_ERROR(addVariable(parameter, number));
        continue;
      }
      size_t bytes = 0;
      HostArray residuals;
      RETURN_IF_ERROR(call.residualBytes(program.infoOf(kernel)).moveInto(bytes));
      RETURN_IF_ERROR(
          HostArray::zeros({std::nullopt, ScalarKind::U8, {}}, {int64_t(bytes)}, module).moveInto(residuals));
      RETURN_IF_ERROR(call.add(parameter, residuals));
    }
    return llvm::Error::success();
  }

  llvm::Error addVariable(const ParameterInterface &shadow, size_t number) {
    Variable &variable = variables.emplace_back();
    variable.primal = *shadow.derivativeOf;
    variable.shadow = number;
    const HostArray &argument = arguments[variable.primal];
    RETURN_IF_ERROR(argument.clone().moveInto(variable.input));
    RETURN_IF_ERROR(HostArray::zeros(shadow.type, argument.extents(), program.interface).moveInto(variable.seed));
    RETURN_IF_ERROR(variable.seed.clone().moveInto(variable.derivative));
    for (const Leaf &leaf : leavesOf(argument.type(), program.interface))
      if (isFloating(leaf.scalar))
        epsilon = std::max(epsilon, epsilonOf(leaf.scalar));

    if (isResult(variable)) {
      RETURN_IF_ERROR(argument.clone().moveInto(variable.result));
      RETURN_IF_ERROR(argument.clone().moveInto(variable.movedResult));
      RETURN_IF_ERROR(call.download(variable.primal, variable.result));
      for (int64_t i = 0; i < argument.floatCount(); ++i)
        variable.weights.push_back(std::isfinite(variable.result.getFloat(i)) ? randomFactor() : 0);
    }
    return call.add(shadow, variable.seed);
  }

  /// Puts back all that a launch may have changed, and the inputs as they are now.
  llvm::Error uploadInputs() {
    for (auto [number, parameter] : llvm::enumerate(kernel.parameters)) {
      auto variable = std::ranges::find(variables, number, &Variable::primal);
      if (variable != variables.end() || parameter.isMutable)
        RETURN_IF_ERROR(call.upload(number, variable != variables.end() ? variable->input : arguments[number]));
    }
    return call.zeroGlobals();
  }

  llvm::Error launchDerivative() {
    RETURN_IF_ERROR(uploadInputs());
    for (Variable &variable : variables)
      RETURN_IF_ERROR(call.upload(variable.shadow, variable.seed));
    if (isReverse())
      RETURN_IF_ERROR(call.launch(*program.infoOf(kernel).record));
    RETURN_IF_ERROR(call.launch(program.infoOf(derivative)));
    for (Variable &variable : variables)
      if (isReverse() || isResult(variable))
        RETURN_IF_ERROR(call.download(variable.shadow, variable.derivative));
    return llvm::Error::success();
  }

  llvm::Error computeGradients() {
    for (Variable &variable : variables)
      for (auto [number, weight] : llvm::enumerate(variable.weights))
        variable.seed.setFloat(int64_t(number), weight);
    return launchDerivative();
  }

  /// The slope of the loss along `direction`, by the derivative.
  llvm::Expected<double> claimedSlope(Variable &moved, const Direction &direction) {
    double slope = 0;
    if (isReverse()) {
      for (Move move : direction)
        slope += move.distance * moved.derivative.getFloat(move.number);
      return slope;
    }
    for (Move move : direction)
      moved.seed.setFloat(move.number, move.distance);
    RETURN_IF_ERROR(launchDerivative());
    for (Move move : direction)
      moved.seed.setFloat(move.number, 0);
    for (const Variable &variable : variables)
      for (auto [number, weight] : llvm::enumerate(variable.weights))
        slope += weight == 0 ? 0 : weight * variable.derivative.getFloat(int64_t(number));
    return slope;
  }

  /// How the loss changes with the inputs as they are now.
  llvm::Expected<Quotient> measure(double step) {
    RETURN_IF_ERROR(uploadInputs());
    RETURN_IF_ERROR(call.launch(program.infoOf(kernel)));
    double change = 0, squaredRounding = 0, absorbed = 0;
    for (Variable &variable : llvm::make_filter_range(variables, [&](Variable &item) { return isResult(item); })) {
      RETURN_IF_ERROR(call.download(variable.primal, variable.movedResult));
      for (int64_t i = 0; i < std::ssize(variable.weights); ++i) {
        double before = variable.result.getFloat(i), after = variable.movedResult.getFloat(i);
        if (variable.weights[i] == 0)
          continue;
        double rounding = epsilonOf(variable.result.floatKind(i)) * std::max(std::abs(before), std::abs(after));
        change += variable.weights[i] * (after - before);
        squaredRounding += before == after ? 0 : rounding * rounding;
        // A result that stays may have lost its change to rounding.
        absorbed = std::max(absorbed, before == after ? rounding : 0);
      }
    }
    return Quotient{change / step, (std::sqrt(squaredRounding) + absorbed) / std::abs(step)};
  }

  /// Nothing where the step leaves the kernel's domain, so that it faults or gives no finite results.
  std::optional<Quotient> quotient(Variable &variable, const Direction &direction, double step) {
    const HostArray &argument = arguments[variable.primal];
    double along = 0, squaredLength = 0;
    bool fits = true;
    for (Move move : direction) {
      double start = argument.getFloat(move.number);
      fits &= variable.input.setFloat(move.number, start + step * move.distance);
      along += (variable.input.getFloat(move.number) - start) * move.distance;
      squaredLength += move.distance * move.distance;
    }
    // Rounding has changed the step.
    std::optional<Quotient> result = llvm::expectedToOptional(measure(along / squaredLength));
    std::copy_n(argument.data(), argument.bytes(), variable.input.data());
    return fits && result && std::isfinite(result->slope) ? result : std::nullopt;
  }

  /// Each float of a sample by itself, and then all together. Distances are powers of two near the floats' sizes.
  std::vector<Direction> chooseDirections(const HostArray &argument) {
    int64_t count = argument.floatCount();
    std::set<int64_t> sample;
    // Mistakes gather at the ends of an array.
    for (int64_t i = 0; i < std::min(count, singleProbes / 4); ++i)
      sample.insert({i, count - 1 - i});
    while (std::ssize(sample) < std::min(count, singleProbes))
      sample.insert(int64_t(engine() % count));

    std::vector<Direction> directions;
    Direction all;
    for (int64_t number = 0; number < count; ++number) {
      double value = argument.getFloat(number);
      if (!std::isfinite(value))
        continue;
      double distance = std::exp2(std::ilogb(std::max(std::abs(value), 1.0)));
      if (sample.contains(number))
        directions.push_back({{number, distance}});
      all.push_back({number, distance * randomFactor()});
    }
    if (all.size() > directions.size())
      directions.push_back(std::move(all));
    return directions;
  }

  /// The smallest step that still moves each float by several of its own roundings.
  static double smallestStep(const HostArray &argument, const Direction &direction) {
    double step = 1e-10;
    for (Move move : direction)
      step = std::max(step, epsilonOf(argument.floatKind(move.number)) *
                                std::abs(argument.getFloat(move.number) / move.distance));
    return step;
  }

  llvm::Error checkVariable(Variable &variable, llvm::raw_ostream &out) {
    const HostArray &argument = arguments[variable.primal];
    const std::string &name = kernel.parameters[variable.primal].name;
    const char *mode = isReverse() ? "@grad" : "@jvp";
    std::vector<Direction> directions = chooseDirections(argument);
    std::vector<double> slopes;
    for (const Direction &direction : directions)
      RETURN_IF_ERROR(claimedSlope(variable, direction).moveInto(slopes.emplace_back()));
    // The median, since the slopes of a single launch may span many orders of magnitude.
    std::vector<double> sizes = {0};
    for (double slope : slopes)
      sizes.push_back(std::isfinite(slope) ? std::abs(slope) : 0);
    std::ranges::sort(sizes);

    size_t undecided = 0;
    for (auto [direction, slope] : llvm::zip(directions, slopes)) {
      Claim claim{slope, epsilon, sizes[sizes.size() / 2], smallestStep(argument, direction)};
      Judgement judgement = judge(claim, [&](double step) { return quotient(variable, direction, step); });
      undecided += judgement.verdict == Verdict::Undecided;
      if (judgement.verdict != Verdict::Differs)
        continue;
      bool isSingle = direction.size() == 1;
      double unit = isSingle ? direction.front().distance : 1;
      return refuse("{}: {} gives a slope of {:.6g} by {}, but finite differences give {:.6g}", kernel.name, mode,
                    slope / unit, isSingle ? name + argument.floatPath(direction.front().number) : "all of " + name,
                    judgement.estimate / unit);
    }
    out << fmt::format("{} by {}: {} of {} slopes agree with finite differences{}\n", mode, name,
                       directions.size() - undecided, directions.size(),
                       undecided == 0 ? "" : "; the others are at a kink, or lost in rounding");
    return llvm::Error::success();
  }

  const Program &program;
  const KernelInterface &kernel;
  const KernelInterface &derivative;
  const std::vector<HostArray> &arguments;
  Call call;
  std::vector<Variable> variables;
  double epsilon = 0;
  std::mt19937_64 engine;
};

} // namespace

llvm::Error checkDerivatives(const Program &program, const KernelInterface &kernel,
                             const std::vector<HostArray> &arguments, llvm::raw_ostream &out) {
  llvm::Error errors = llvm::Error::success();
  for (const KernelInterface &other : program.interface.kernels)
    if (other.primal == kernel.name && other.role != Role::Record)
      errors = llvm::joinErrors(std::move(errors), Checker(program, kernel, other, arguments).run(out));
  return errors;
}

} // namespace kernelc::run
