#include "KernelDescription.h"

#include "kernelc/Analysis/AddReach.h"
#include "kernelc/Analysis/JoinableAxes.h"
#include "kernelc/Analysis/Locations.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Conversion/Packing.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"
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

/// In the order of the parameters.
static SmallVector<array::ShapedOp> arraysOf(array::KernelOp kernel) {
  SmallVector<array::ShapedOp> arrays;
  for (BlockArgument argument : kernel.getBody()->getArguments())
    if (isa<array::ViewType>(argument.getType()))
      arrays.push_back(cast<array::ShapedOp>(*llvm::find_if(argument.getUsers(), llvm::IsaPred<array::ShapedOp>)));
  return arrays;
}

/// The variants may differ in what is left of their accesses, so each adds to the description.
static void describeMemoryUse(array::KernelOp kernel, GeneratedKernel &description) {
  MemoryUse memory(kernel);
  SmallVector<array::ShapedOp> arrays = arraysOf(kernel);
  description.arrays.resize(arrays.size());
  for (auto [shaped, use] : llvm::zip(arrays, description.arrays)) {
    use.touched |= memory.of(shaped).isTouched();
    use.written |= memory.of(shaped).isWritten;
    use.read |= memory.of(shaped).isExposed;
    use.assigned |= memory.of(shaped).isWrittenOpaquely;
    for (array::AccessOpInterface access : memory.of(shaped).accesses) {
      use.read |= !isa<array::StoreOp, array::AccumulateOp>(access);
      use.assigned |= !isa<array::LoadOp, array::AccumulateOp>(access);
    }
    use.optional = !use.touched || shaped->hasAttr(array::optionalMark);
    if (kernel.getFast())
      use.packedFrom = packedFrom(shaped);
  }
  kernel.walk([&](array::FromAddressOp view) { description.writesPointerViews |= memory.of(view).isWritten; });
  kernel.walk([&](array::StorageViewOp view) {
    if (!view.lookUp().getBytes())
      description.globals[view.getStorage().str()] |= memory.of(view).isWritten;
  });
}

/// Sums over a row or the grid reach memory too seldom to matter, and half floats have no plain add.
static bool gainsFromExclusion(Operation *access) {
  auto add = cast<array::AccumulateOp>(access);
  return llvm::is_contained({array::Sharing::Unknown, array::Sharing::Neighbours}, add.getSharing()) &&
         !machine::isHalf(add.getValue().getType());
}

/// Of a fast variant, once the memory use of both is known.
static void describeSharedAdds(array::KernelOp kernel, GeneratedKernel &description) {
  MemoryUse memory(kernel);
  description.addReach = 0;
  for (auto [shaped, use] : llvm::zip(arraysOf(kernel), description.arrays)) {
    const MemoryUse::Memory &adds = memory.of(shaped);
    use.sharedAdds = !use.read && !use.assigned && !adds.isAddressed && llvm::any_of(adds.accesses, gainsFromExclusion);
    if (!use.sharedAdds)
      continue;
    for (Operation *add : llvm::make_filter_range(adds.accesses, gainsFromExclusion))
      add->setAttr(machine::sharedAddMark, UnitAttr::get(add->getContext()));
    std::optional<unsigned> reach = reachAlongFirstAxis(kernel.getGrid(), adds.accesses);
    if (!reach) {
      reach = innerReachAlongFirstAxis(kernel.getGrid(), adds.accesses);
      description.endsReachAnywhere = true;
    }
    description.addReach = reach && description.addReach ? std::max(reach, description.addReach) : std::nullopt;
  }
}

/// Whether an access has neighbouring elements in neighbouring rows of the grid but not along them, as a transpose has.
/// Sums rule bands out, since a band may be too long for them to stay accurate.
static bool gainsFromBands(array::KernelOp kernel) {
  array::GridOp grid = kernel.getGrid();
  Block::BlockArgListType axes = grid.getBody()->getArguments();
  if (axes.size() < 2 || kernel->hasAttr(tile::programMark) || containsLoop(grid))
    return false;
  Uniformity alongRow(axes.back()), alongColumn(axes.drop_back().back());
  bool isTransposed = false, sums = false;
  grid.walk([&](array::AccessOpInterface access) {
    ValueRange indices = access.getIndices();
    while (!indices.empty() && matchPattern(indices.back(), m_Constant()))
      indices = indices.drop_back();
    isTransposed |= !indices.empty() && std::abs(alongColumn.strideOf(indices.back()).value_or(0)) == 1 &&
                    alongColumn.areUniform(indices.drop_back()) && !alongRow.areUniform(indices.drop_back());
    if (auto add = dyn_cast<array::AccumulateOp>(*access))
      sums |= add.getSharing() != array::Sharing::Owned;
  });
  return isTransposed && !sums;
}

/// Either variant may get the joined slots. The CPU's private copies for shared adds are made from the arguments.
static void describeJoinableAxes(array::KernelOp fast, array::KernelOp general, GeneratedKernel &description) {
  JoinableAxes axes = findJoinableAxes(fast, arraysOf(fast));
  auto sharesAdds = [](auto pair) { return std::get<0>(pair).sharedAdds && std::get<1>(pair) > 0; };
  if (axes != findJoinableAxes(general, arraysOf(general)) ||
      llvm::any_of(llvm::zip(description.arrays, axes.ends), sharesAdds))
    return;
  description.joinableAxes = axes.count;
  for (auto [use, end] : llvm::zip(description.arrays, axes.ends))
    use.joinableEnd = end;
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
    description.isTileProgram = kernel->hasAttr(tile::programMark);
    description.hasResiduals = !kernel.getOps<array::DemandOp>().empty();
    describeMemoryUse(kernel, description);
    numberFaultSites(kernel, description.faultSites);
  }
  for (auto kernel : module.getOps<array::KernelOp>()) {
    if (!kernel.getFast())
      continue;
    GeneratedKernel &description = code.kernels.at(kernel.getUserName().str());
    describeSharedAdds(kernel, description);
    describeJoinableAxes(kernel, cast<array::KernelOp>(kernel->getNextNode()), description);
    if (description.joinableAxes != 0)
      kernel->setAttr(machine::joinedRowsMark, UnitAttr::get(module.getContext()));
    description.takesBands = gainsFromBands(kernel);
    if (description.takesBands)
      kernel->setAttr(machine::bandsMark, UnitAttr::get(module.getContext()));
  }
  return code;
}

} // namespace kernelc
