#include "Arguments.h"

#include "ArrayText.h"
#include "Errors.h"
#include "Extents.h"
#include "Npy.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <random>

namespace kernelc::run {
namespace {

enum class Fill : uint8_t { Zeros, Ones, Random };

std::optional<Fill> parseFill(llvm::StringRef word) {
  return llvm::StringSwitch<std::optional<Fill>>(word)
      .Case("zeros", Fill::Zeros)
      .Case("ones", Fill::Ones)
      .Case("random", Fill::Random)
      .Default(std::nullopt);
}

/// A float in [0, 1), on a grid that its type holds exactly, or any bool or integer.
void storeRandom(ScalarKind kind, char *bytes, std::mt19937_64 &engine) {
  uint64_t bits = engine();
  if (isFloating(kind))
    std::ignore = storeScalar(kind, bytes, (bits % uint64_t(1 / epsilonOf(kind))) * epsilonOf(kind));
  else if (kind == ScalarKind::Bool)
    *bytes = char(bits & 1);
  else
    std::copy_n(reinterpret_cast<const char *>(&bits), scalarSize(kind), bytes);
}

void fillArray(HostArray &array, Fill fill, uint64_t seed) {
  if (fill == Fill::Zeros)
    return;
  std::mt19937_64 engine(seed);
  int64_t elementBytes = sizeOf(array.type(), array.module());
  for (const Leaf &leaf : leavesOf(array.type(), array.module())) {
    int64_t step = scalarSize(leaf.scalar), leafBytes = *productOf(leaf.shape, step);
    for (int64_t start = leaf.offset; start < array.bytes(); start += elementBytes)
      for (int64_t offset = start; offset < start + leafBytes; offset += step) {
        if (fill == Fill::Random)
          storeRandom(leaf.scalar, array.data() + offset, engine);
        else
          std::ignore = storeScalar(leaf.scalar, array.data() + offset, 1);
      }
  }
}

class ArgumentMaker {
public:
  ArgumentMaker(const Program &program, const KernelInterface &kernel)
      : program(program), module(program.interface), kernel(kernel), arguments(kernel.parameters.size()),
        fills(kernel.parameters.size()) {}

  llvm::Error assign(const Assignment &assignment) {
    auto parameter = std::ranges::find(kernel.parameters, assignment.name, &ParameterInterface::name);
    if (parameter == kernel.parameters.end() && !namesExtent(assignment.name))
      return refuse("'{}' is neither a parameter nor an extent of {}", assignment.name, signature());
    constexpr size_t quotedLength = 60;
    std::string quoted =
        assignment.value.substr(0, quotedLength) + (assignment.value.size() > quotedLength ? "..." : "");
    return within(assignment.name + "=" + quoted,
                  parameter == kernel.parameters.end()
                      ? parseCount(assignment.value).moveInto(extents[assignment.name])
                      : assignParameter(parameter - kernel.parameters.begin(), assignment.value));
  }

  llvm::Expected<std::vector<HostArray>> finish() && {
    for (auto [parameter, argument, fill] : llvm::zip(kernel.parameters, arguments, fills))
      if (!argument.value && !fill && !parameter.isMutable)
        return refuse("'{}' is missing for {}", parameter.name, signature());
    RETURN_IF_ERROR(inferExtents(program, kernel, extents, arguments));

    std::vector<HostArray> values;
    for (auto [number, parameter, argument] : llvm::enumerate(kernel.parameters, arguments)) {
      if (!argument.value) {
        RETURN_IF_ERROR(within("'" + parameter.name + "'",
                               HostArray::zeros(parameter.type, *argument.extents, module).moveInto(argument.value)));
        fillArray(*argument.value, fills[number].value_or(Fill::Zeros), /*seed=*/number);
      }
      values.push_back(std::move(*argument.value));
    }
    return values;
  }

private:
  llvm::Error assignParameter(size_t number, llvm::StringRef text) {
    const ParameterInterface &parameter = kernel.parameters[number];
    PartialArgument &argument = arguments[number];
    size_t rank = parameter.extents.size();
    if (text.ends_with_insensitive(".npy")) {
      RETURN_IF_ERROR(readNpy(text.str(), parameter.type, rank, module).moveInto(argument.value));
    } else if (parameter.kind != ParameterInterface::Kind::Value &&
               (fills[number] = parseFill(text.split(':').first))) {
      return text.contains(':') ? parseExtents(text.split(':').second, rank).moveInto(argument.extents)
                                : llvm::Error::success();
    } else if (rank > 0 && text.find_first_of("[(") == llvm::StringRef::npos) {
      return refuse("expected a list in brackets, a .npy file, zeros, ones or random");
    } else {
      RETURN_IF_ERROR(parseArray(text, parameter.type, rank, module).moveInto(argument.value));
    }
    argument.extents = argument.value->extents();
    return llvm::Error::success();
  }

  llvm::Expected<int64_t> parseCount(llvm::StringRef text) const {
    int64_t count = 0;
    RETURN_IF_ERROR(parseScalar(ScalarKind::I64, reinterpret_cast<char *>(&count), text));
    if (count < 0)
      return refuse("{} is negative", count);
    if (count > INT32_MAX && !kernel.index64)
      return refuse("2^31 or more needs @index64");
    return count;
  }

  /// `3x4`.
  llvm::Expected<Shape> parseExtents(llvm::StringRef text, size_t rank) const {
    Shape shape;
    for (llvm::StringRef part : llvm::split(text, 'x'))
      RETURN_IF_ERROR(parseCount(part).moveInto(shape.emplace_back()));
    if (shape.size() != rank)
      return refuse("the shape has rank {}, not {}", shape.size(), rank);
    return shape;
  }

  bool namesExtent(const std::string &name) const {
    return llvm::any_of(kernel.parameters, [&](const ParameterInterface &parameter) {
      return llvm::any_of(parameter.extents, [&](const ExtentInterface &extent) {
        return extent.kind == ExtentInterface::Kind::Binds && extent.text == name;
      });
    });
  }

  std::string signature() const {
    std::vector<std::string> parameters;
    for (const ParameterInterface &parameter : kernel.parameters)
      parameters.push_back(parameter.name + ": " + spellType(parameter, module));
    return fmt::format("{}({})", kernel.name, fmt::join(parameters, ", "));
  }

  const Program &program;
  const ModuleInterface &module;
  const KernelInterface &kernel;
  std::vector<PartialArgument> arguments;
  std::vector<std::optional<Fill>> fills;
  std::map<std::string, int64_t> extents;
};

} // namespace

llvm::Expected<std::vector<HostArray>> makeArguments(const Program &program, const KernelInterface &kernel,
                                                     const std::vector<Assignment> &assignments) {
  ArgumentMaker maker(program, kernel);
  for (const Assignment &assignment : assignments)
    RETURN_IF_ERROR(maker.assign(assignment));
  return std::move(maker).finish();
}

} // namespace kernelc::run
