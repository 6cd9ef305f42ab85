#include "Extents.h"

#include "Errors.h"
#include "kernelc/Interface/Slots.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace kernelc::run {
namespace {

/// The plan never looks at memory, so addresses and strides stay 0.
std::vector<uint64_t> slotsFor(const Program &program, const KernelInterface &kernel,
                               const std::vector<PartialArgument> &arguments) {
  std::vector<uint64_t> slots;
  for (const Slot &slot : slotsOf(kernel, program.interface)) {
    uint64_t &bits = slots.emplace_back();
    if (!slot.parameter)
      continue;
    const PartialArgument &argument = arguments[slot.parameter - kernel.parameters.data()];
    if (slot.role == Slot::Role::Value) {
      for (ScalarPlace scalar : scalarsOf(slot.parameter->type, program.interface))
        if (scalar.offset == slot.place)
          std::memcpy(&bits, argument.value->data() + scalar.offset, scalar.size);
    } else if (slot.role == Slot::Role::Extent) {
      int64_t rank = std::ssize(*argument.extents);
      bits = slot.place < rank ? (*argument.extents)[slot.place] : slot.parameter->type.shape[slot.place - rank];
    }
  }
  return slots;
}

/// Lets the kernel's plan evaluate the extents of the arrays numbered `open`. If it faults, so will the launch.
void evaluateExtents(const Program &program, const KernelInterface &kernel, const std::vector<size_t> &open,
                     std::vector<PartialArgument> &arguments) {
  const kc_kernel_info &info = program.infoOf(kernel);
  std::vector<uint64_t> slots = slotsFor(program, kernel, arguments);
  kc_fault_record fault = {};
  slots[KC_SLOT_FAULT_RECORD] = reinterpret_cast<uintptr_t>(&fault);
  std::vector<int64_t> results(1 + KC_MAX_GRID_RANK + KC_MAX_SLOTS);
  info.plan(slots.data(), results.data());

  const int64_t *expected = &results[1 + info.grid_rank];
  for (size_t number = 0; number < arguments.size() && !fault.claimed; expected += info.parameters[number++].rank)
    if (llvm::is_contained(open, number))
      std::copy_n(expected, arguments[number].extents->size(), arguments[number].extents->begin());
}

/// Those that are expressions start as 1.
llvm::Expected<Shape> namedExtents(const ParameterInterface &parameter, const std::map<std::string, int64_t> &named) {
  Shape extents;
  for (const ExtentInterface &extent : parameter.extents) {
    auto found = named.find(extent.text);
    if (extent.kind == ExtentInterface::Kind::Any)
      return refuse("nothing gives the shape of '{0}'; pass one, as in {0}=zeros:{1}", parameter.name,
                    fmt::join(Shape(parameter.extents.size(), 8), "x"));
    if (extent.kind == ExtentInterface::Kind::Binds && found == named.end())
      return refuse("nothing gives the extent {0} of '{1}'; pass it, as in {0}=8", extent.text, parameter.name);
    extents.push_back(found == named.end() ? 1 : found->second);
  }
  return extents;
}

} // namespace

llvm::Error inferExtents(const Program &program, const KernelInterface &kernel, std::map<std::string, int64_t> named,
                         std::vector<PartialArgument> &arguments) {
  const std::map<std::string, int64_t> typed = named;
  std::vector<size_t> open;
  for (auto [number, parameter, argument] : llvm::enumerate(kernel.parameters, arguments)) {
    if (!argument.extents) {
      open.push_back(number);
      continue;
    }
    for (auto [extent, found] : llvm::zip(parameter.extents, *argument.extents)) {
      named.try_emplace(extent.text, found);
      if (auto wanted = typed.find(extent.text); wanted != typed.end() && wanted->second != found)
        return refuse("'{}' has extent {}, but {} is {}", parameter.name, found, extent.text, wanted->second);
    }
  }
  for (size_t number : open)
    RETURN_IF_ERROR(namedExtents(kernel.parameters[number], named).moveInto(arguments[number].extents));

  // One array's extent may be that of another, as in `a.shape[0]`. Each round settles at least one more.
  for (size_t round = 0; round < open.size(); ++round)
    evaluateExtents(program, kernel, open, arguments);
  for (size_t number : open)
    for (auto [extent, found] : llvm::zip(kernel.parameters[number].extents, *arguments[number].extents))
      if (found < 0)
        return refuse("the extent {} of '{}' is {}", extent.text, kernel.parameters[number].name, found);
  return llvm::Error::success();
}

} // namespace kernelc::run
