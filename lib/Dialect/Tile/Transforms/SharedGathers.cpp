#include "SharedGathers.h"

#include "Updates.h"
#include "kernelc/Analysis/Size.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

constexpr int64_t minLength = 3;
constexpr int64_t maxLength = 1024;
constexpr int64_t maxTiles = 8;
/// The code of a thread has up to 20 copies of each step.
constexpr int64_t maxSize = 300;
constexpr int64_t elementBytes = 4;

bool isOwn(array::AccessOpInterface access) {
  return isOwnElement(dyn_cast<EachOp>(access->getParentOp()), programLocalOf(access.getView()).getShape(),
                      access.getIndices());
}

bool isArithmetic(Operation *op) {
  auto load = dyn_cast<array::LoadOp>(op);
  return load ? load.getInvariant() : op->getNumRegions() == 0 && isPure(op) && !op->hasTrait<OpTrait::IsTerminator>();
}

class Finder {
public:
  explicit Finder(array::GridOp grid) : grid(grid) {}

  std::optional<SharedGathers> run() {
    grid.walk([&](EachOp each) { found.length = each.getShape().empty() ? 0 : each.getShape().front(); });
    if (found.length < minLength || found.length > maxLength || sizeOf(grid) > maxSize)
      return std::nullopt;
    findVarying();
    auto visit = [&](Operation *op) {
      bool suits = op == grid || (isa<EachOp>(op->getParentOp()) ? suitsStep(op) : suitsProgram(op));
      return WalkResult(success(suits));
    };
    if (grid.walk<WalkOrder::PreOrder>(visit).wasInterrupted() || !gains ||
        tiles - std::ssize(found.constantTiles) > maxTiles)
      return std::nullopt;
    return std::move(found);
  }

private:
  void findVarying() {
    SetVector<Value> reached(llvm::from_range, grid.getBody()->getArguments());
    for (size_t next = 0; next < reached.size(); ++next) {
      for (Operation *user : reached[next].getUsers()) {
        reached.insert_range(user->getResults());
        if (auto store = dyn_cast<array::StoreOp>(user); store && programLocalOf(store.getView()))
          reached.insert(store.getView());
      }
    }
    found.varying.insert_range(reached);
  }

  bool varies(Operation *op) const {
    return llvm::any_of(op->getOperands(), [&](Value operand) { return found.varying.contains(operand); });
  }

  bool suitsProgram(Operation *op) {
    if (auto local = dyn_cast<array::LocalOp>(op)) {
      ++tiles;
      return local.getUninitialized() && local.getShape() == ArrayRef(found.length) &&
             local.getType().getElementSize() == elementBytes &&
             llvm::all_of(op->getUsers(), llvm::IsaPred<array::LoadOp, array::StoreOp>);
    }
    if (auto each = dyn_cast<EachOp>(op))
      return each.getShape() == ArrayRef(found.length);
    return isArithmetic(op) || (isa<scf::ForOp, scf::IfOp, scf::YieldOp, array::CheckOp>(op) && !varies(op));
  }

  bool suitsStep(Operation *op) {
    auto access = dyn_cast<array::AccessOpInterface>(op);
    if (access && access.getView().getType().getElementSize() != elementBytes)
      return false;
    if (auto store = dyn_cast<array::StoreOp>(op))
      return !programLocalOf(store.getView()) || suitsTile(store);
    if (auto load = dyn_cast<array::LoadOp>(op); load && programLocalOf(load.getView()))
      return suitsTile(load);
    if (isa<array::CheckOp>(op))
      return areConstant(op->getOperands());
    if (isArithmetic(op) && areConstant(op->getOperands()))
      addConstant(op, /*isLoaded=*/bool(access));
    return isArithmetic(op) || isa<YieldOp>(op);
  }

  bool suitsTile(array::StoreOp store) {
    Operation *local = store.getView().getDefiningOp();
    auto comesLater = [&](Operation *user) {
      Operation *step = local->getBlock()->findAncestorOpInBlock(*user);
      return user == store || (isa<array::LoadOp>(user) && store->getParentOp()->isBeforeInBlock(step) &&
                               isOwn(cast<array::AccessOpInterface>(user)));
    };
    if (areConstant(store.getValue()) && store->getParentOp()->getBlock() == local->getBlock() &&
        llvm::all_of(local->getUsers(), comesLater))
      found.constantTiles[store.getView()] = store.getValue();
    return isOwn(store);
  }

  bool suitsTile(array::LoadOp load) {
    if (Value stored = found.constantTiles.lookup(load.getView()))
      addConstant(load, constants.lookup(stored));
    if (isOwn(load))
      return true;
    gains |= constants.lookup(load.getIndices().front()) && load->getParentOfType<scf::ForOp>();
    return areConstant(load.getIndices());
  }

  /// Whether they are the same at every grid point, and follow from the element's index without any local array.
  bool areConstant(ValueRange values) const {
    return llvm::all_of(values, [&](Value value) {
      bool isOfStep = value.getDefiningOp() && isa<EachOp>(value.getDefiningOp()->getParentOp());
      return isOfStep ? constants.contains(value) : !found.varying.contains(value);
    });
  }

  void addConstant(Operation *op, bool isLoaded) {
    isLoaded |= llvm::any_of(op->getOperands(), [&](Value operand) { return constants.lookup(operand); });
    for (Value result : op->getResults())
      constants[result] = isLoaded;
  }

  array::GridOp grid;
  SharedGathers found;
  /// Of the steps, each with whether a load has a part in it.
  DenseMap<Value, bool> constants;
  int64_t tiles = 0;
  bool gains = false;
};

} // namespace

bool isGather(array::LoadOp load) { return programLocalOf(load.getView()) && !isOwn(load); }

std::optional<SharedGathers> findSharedGathers(array::KernelOp kernel) {
  return kernel.getGrid().getLower().empty() ? std::nullopt : Finder(kernel.getGrid()).run();
}

} // namespace kernelc::tile
