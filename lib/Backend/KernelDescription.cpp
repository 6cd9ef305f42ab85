#include "KernelDescription.h"

#include "kernelc/Analysis/Locations.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Conversion/Packing.h"
#include "kernelc/Emit/Source/SourcePrinters.h"

using namespace mlir;

namespace kernelc {

static void numberFaultSites(array::KernelOp kernel, std::vector<FaultSite> &sites) {
  auto keyOf = [](const FaultSite &site) {
    return std::tuple(site.position.file, site.position.line, site.position.column, site.message);
  };
  std::map<std::invoke_result_t<decltype(keyOf), FaultSite>, size_t> numbers;
  for (auto [number, site] : llvm::enumerate(sites))
    numbers[keyOf(site)] = number;

  kernel.walk([&](array::CheckOp check) {
    FaultSite site{sourcePosition(check.getLoc()), check.getMessage().str(), unsigned(check.getValues().size())};
    auto [entry, isNew] = numbers.try_emplace(keyOf(site), sites.size());
    if (isNew)
      sites.push_back(site);
    check->setAttr(faultSiteMark, Builder(check).getI32IntegerAttr(int32_t(entry->second)));
  });
}

/// The variants may differ in what is left of their accesses, so each adds to the description.
static void describeMemoryUse(array::KernelOp kernel, GeneratedKernel &description) {
  MemoryUse memory(kernel);
  size_t number = 0;
  for (BlockArgument argument : kernel.getBody()->getArguments()) {
    if (!isa<array::ViewType>(argument.getType()))
      continue;
    auto shaped = cast<array::ShapedOp>(*llvm::find_if(argument.getUsers(), llvm::IsaPred<array::ShapedOp>));
    description.arrays.resize(std::max(description.arrays.size(), number + 1));
    ArrayUse &use = description.arrays[number++];
    use.touched |= memory.of(shaped).isTouched();
    use.written |= memory.of(shaped).isWritten;
    for (array::AccessOpInterface access : memory.of(shaped).accesses) {
      use.read |= !isa<array::StoreOp, array::AccumulateOp>(access);
      use.assigned |= !isa<array::LoadOp, array::AccumulateOp>(access);
    }
    use.optional = !use.touched || llvm::any_of(shaped->getUsers(), llvm::IsaPred<array::PresentOp>);
    if (kernel.getFast())
      use.packedFrom = packedFrom(shaped);
  }
  kernel.walk([&](array::FromAddressOp view) { description.writesPointerViews |= memory.of(view).isWritten; });
  kernel.walk([&](array::StorageViewOp view) {
    if (!view.lookUp().getBytes())
      description.globals[view.getStorage().str()] |= memory.of(view).isWritten;
  });
}

GeneratedCode describeKernels(ModuleOp module) {
  GeneratedCode code;
  for (auto storage : module.getOps<array::StorageOp>())
    if (!storage.getBytes())
      code.globals[storage.getSymName().str()];

  for (auto kernel : module.getOps<array::KernelOp>()) {
    GeneratedKernel &description = code.kernels[kernel.getUserName().str()];
    SmallVector<int32_t> axes = kernel.getUserAxes();
    description.axisOrder.assign(axes.begin(), axes.end());
    description.cost = costOf(kernel.getGrid());
    description.hasResiduals = !kernel.getOps<array::DemandOp>().empty();
    describeMemoryUse(kernel, description);
    numberFaultSites(kernel, description.faultSites);
  }
  return code;
}

} // namespace kernelc
