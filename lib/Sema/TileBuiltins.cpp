// The built-in functions on whole tiles.

#include "Builtins.h"
#include "ScalarFolding.h"

namespace kernelc::sema {

class TileBuiltinChecker;
using TileKind = TileOperation::Kind;

/// One row of the table of built-ins for tiles.
struct TileBuiltin {
  /// What it takes besides values in their order.
  enum Extras : uint8_t { Shaped = 1, Function = 2, Axis = 4, Keep = 8, Fill = 16 };

  llvm::StringLiteral name;
  const Expr *(TileBuiltinChecker::*check)();
  unsigned minArguments;
  unsigned maxArguments;
  unsigned extras = 0;
  TileKind kind = {};
  /// Of the elements of its tile.
  Domain domain = Domain::Any;
};

/// Checks one call. Each public function is a way to check, which the table names.
class TileBuiltinChecker {
public:
  TileBuiltinChecker(Checker &checker, const TileBuiltin &builtin, CallSyntax call)
      : checker(checker), types(checker.types), builtin(builtin), call(std::move(call)), values(this->call.values) {}

  const Expr *run() {
    if (!takeLabels() || !checker.checkPositional(call) ||
        !checkArgumentCount(checker, call, call.arguments.size(), builtin.minArguments, builtin.maxArguments))
      return checker.invalid();
    if (!call.generics.empty() && !(builtin.extras & TileBuiltin::Shaped))
      return checker.report(call.loc, diag::GenericCount, call.name, 0, std::ssize(call.generics));
    if ((builtin.extras & TileBuiltin::Function) && !takeFunction())
      return checker.invalid();
    if (values.empty())
      call = checker.checkArguments(call);
    return Checker::anyInvalid(values) ? checker.invalid() : (this->*builtin.check)();
  }

  const Expr *load() {
    Type array = values.front()->type;
    if (!require(array->isArray() && !array->map, "an array"))
      return checker.invalid();
    if (call.generics.empty() && llvm::is_contained(array->shape, dynamicExtent))
      return checker.report(call.loc, diag::LoadNeedsShape, array);
    Type type =
        call.generics.empty() ? checker.tileType(call.loc, array->element, array->shape) : shaped(array->element);
    if (type->isError() || !checkOffsets(type, /*first=*/1))
      return checker.invalid();
    const Expr *filler =
        fill ? checker.coerce(checker.check(fill), array->element) : checker.zero(call.loc, array->element);
    if (values.size() > 1)
      values.push_back(filler);
    return make(type);
  }

  const Expr *store() {
    Type array = values[0]->type;
    if (!require(array->isArray() && !array->map, "an array") || !requireTile(values[1]) ||
        (builtin.kind == TileKind::Accumulate && !checker.checkNotSurface(*values[0], call)))
      return checker.invalid();
    if (!array->isMutable)
      return checker.report(values[0]->loc, diag::ReadOnlyArray, firstName());
    Type tile = values[1]->type;
    auto mayAgree = [](int64_t extent, int64_t wanted) { return extent == wanted || extent == dynamicExtent; };
    if (values.size() == 2 && !std::ranges::equal(array->shape, tile->shape, mayAgree))
      return mismatch(array, tile);
    values[1] = checker.coerceElements(values[1], array->element);
    return checkOffsets(tile, /*first=*/2) ? make(types.nothing()) : checker.invalid();
  }

  const Expr *zeros() {
    Type type = shaped(nullptr);
    return type->isError() ? checker.invalid()
                           : checker.broadcast(call.loc, checker.zero(call.loc, type->element), type->shape);
  }

  const Expr *full() { return require(!values.front()->type->isTile(), "a scalar") ? broadcast() : checker.invalid(); }

  const Expr *broadcast() {
    Type source = values.front()->type;
    Type type = shaped(source->isTile() ? source->element : source);
    return type->isError() ? checker.invalid() : checker.broadcast(call.loc, values.front(), type->shape);
  }

  const Expr *iota() {
    if (call.generics.size() != 1)
      return checker.report(call.loc, diag::GenericCount, call.name, 1, std::ssize(call.generics));
    return make(shaped(types.numeric(ScalarKind::I32)));
  }

  const Expr *where() { return checker.select(call, values); }

  const Expr *map() {
    if (!require(Checker::anyTile(values), "a tile"))
      return checker.invalid();
    return checker.perTileElement(call, values, function(call.arguments));
  }

  const Expr *gather() {
    Type tile = settledTile();
    values[1] = checker.asIndices(values[1]);
    if (!tile || !requireTile(values[1]) || !checkAxis(tile))
      return checker.invalid();
    if (!axis && tile->rank() > 1)
      return checker.report(call.loc, diag::MissingAxis, call.name, tile);
    axis = axis.value_or(0);
    Shape shape = values[1]->type->shape;
    if (shape.size() != tile->rank())
      return mismatch(tile, values[1]->type);
    for (auto [number, extent, own] : llvm::enumerate(shape, tile->shape)) {
      if (number == axis || own == 1)
        continue;
      if (extent != own && extent != 1)
        return mismatch(tile, values[1]->type);
      extent = own;
    }
    return make(checker.tileType(call.loc, tile->element, shape));
  }

  const Expr *scatterAdd() {
    Type tile = settledTile();
    if (!tile || !require(tile->rank() == 1, "a tile of rank 1"))
      return checker.invalid();
    values[1] = checker.asIndices(values[1]);
    values[2] = checker.coerceElements(values[2], tile->element);
    std::optional<Shape> shape = checker.broadcastTiles(call, {values[1], values[2]});
    if (!shape)
      return checker.invalid();
    for (const Expr *&value : llvm::drop_begin(values))
      value = checker.broadcast(call.loc, value, shape->empty() ? Shape{1} : *shape);
    return make(tile);
  }

  const Expr *transpose() {
    Type tile = settledTile();
    return tile ? make(types.tile(tile->element, Shape(llvm::reverse(tile->shape)))) : checker.invalid();
  }

  const Expr *reshape() {
    Type tile = settledTile();
    Type type = tile ? shaped(tile->element) : types.error();
    if (type->isError())
      return checker.invalid();
    int64_t count = llvm::product_of(tile->shape);
    if (count != llvm::product_of(type->shape))
      return checker.report(call.loc, diag::CannotReshape, tile, count, type, llvm::product_of(type->shape));
    return checker.reshape(call.loc, values.front(), type->shape);
  }

  const Expr *reduce() {
    Type tile = settledTile();
    std::optional<bool> keeps = checkKeep();
    if (!tile || !keeps || !checkAxis(tile))
      return checker.invalid();
    Shape shape;
    for (auto [number, extent] : llvm::enumerate(tile->shape)) {
      bool isReduced = !axis || number == axis;
      if (!isReduced || *keeps)
        shape.push_back(isReduced ? 1 : extent);
    }
    Type type = shape.empty() ? resultElement(tile) : checker.tileType(call.loc, resultElement(tile), shape);
    return callee ? combine(type, /*isScan=*/false) : make(type);
  }

  const Expr *scan() {
    Type tile = tileAlongAxis();
    return tile ? combine(tile, /*isScan=*/true) : checker.invalid();
  }

  const Expr *sort() {
    Type tile = tileAlongAxis();
    return tile ? make(checker.tileType(call.loc, resultElement(tile), tile->shape)) : checker.invalid();
  }

private:
  /// Takes the labelled arguments that the built-in knows off the end of the call.
  bool takeLabels() {
    for (; !call.arguments.empty(); call.arguments = call.arguments.drop_back()) {
      auto [label, value] = call.arguments.back();
      const syntax::Expr **slot = label.text == "axis" && (builtin.extras & TileBuiltin::Axis)   ? &writtenAxis
                                  : label.text == "keep" && (builtin.extras & TileBuiltin::Keep) ? &keep
                                  : label.text == "fill" && (builtin.extras & TileBuiltin::Fill) ? &fill
                                                                                                 : nullptr;
      if (!slot)
        break;
      if (std::exchange(*slot, value)) {
        checker.report(label.loc, diag::ArgumentRepeated, label.text);
        return false;
      }
    }
    return true;
  }

  bool takeFunction() {
    callee = call.arguments.consume_front().value;
    return function({}) != nullptr;
  }

  /// Calls the function that was named first.
  Checker::ElementBuilder function(llvm::ArrayRef<syntax::Argument> arguments) {
    return checker.findElementFunction(*callee, call.name, arguments);
  }

  /// By the function that was named, or else by adding.
  const Expr *combine(Type type, bool isScan) {
    Type element = values.front()->type->element;
    Combination node{isScan, axis, checker.temporary(call.loc, element), checker.temporary(call.loc, element)};
    Operands pair{checker.reference(node.earlier), checker.reference(node.later)};
    std::array arguments{call.arguments.front(), call.arguments.front()};
    const Expr *value = callee ? function(arguments)(pair) : checker.operation(call, Op::Add, Domain::Numbers, pair);
    checker.noteElementCall(value);
    node.value = checker.coerce(value, element);
    return node.value->type->isError() ? node.value : checker.make(call.loc, type, node, values);
  }

  /// Checks the offsets from `first` on. Where there are none and the shapes may differ, they are zero.
  bool checkOffsets(Type tile, size_t first) {
    Type array = values.front()->type;
    if (tile->rank() != array->rank()) {
      mismatch(array, tile);
      return false;
    }
    if (values.size() == first && array->shape != tile->shape)
      values.append(tile->rank(), checker.zero(call.loc, checker.indexType()));
    if (values.size() != first && values.size() != first + tile->rank()) {
      checker.report(call.loc, diag::OffsetCount, array, tile->rank(), static_cast<int64_t>(values.size() - first));
      return false;
    }
    for (const Expr *&offset : llvm::drop_begin(values, first))
      offset = checker.asInteger(offset, checker.indexType()->scalar);
    return true;
  }

  /// Sets `axis` if one is written. A negative one counts from the end.
  bool checkAxis(Type tile) {
    if (!writtenAxis)
      return true;
    const Expr *value = checker.asInteger(checker.check(writtenAxis), ScalarKind::I64);
    std::optional<Scalars> bits = checker.requireConstant(value);
    if (!bits)
      return false;
    int64_t number = integerValue(bits->front(), value->type->scalar);
    int64_t rank = tile->rank();
    if (number < -rank || number >= rank)
      checker.report(value->loc, diag::BadAxis, tile, number);
    else
      axis = static_cast<unsigned>((number + rank) % rank);
    return axis.has_value();
  }

  std::optional<bool> checkKeep() {
    std::optional<Scalars> bits =
        keep ? checker.requireConstant(checker.coerce(checker.check(keep), types.boolean())) : Scalars{0};
    return bits ? std::optional(bits->front() != 0) : std::nullopt;
  }

  /// The type of the first value, which gets one here if it has none yet. Null after an error.
  Type settledTile() {
    values.front() = checker.settle(values.front());
    return requireTile(values.front()) ? values.front()->type : nullptr;
  }

  /// The same, with the last axis as the default for `axis`.
  Type tileAlongAxis() {
    Type tile = settledTile();
    if (!tile || !checkAxis(tile))
      return nullptr;
    axis = axis.value_or(tile->rank() - 1);
    return tile;
  }

  bool requireTile(const Expr *value) {
    Type type = value->type;
    if (type->isError() || !require(type->isTile(), "a tile", type))
      return false;
    bool needsBools = builtin.domain == Domain::Bools;
    return builtin.domain == Domain::Any ||
           require((type->scalar == ScalarKind::Bool) == needsBools, needsBools ? "bools" : "numbers", type);
  }

  /// Reports that the built-in takes `what` unless the condition holds. `found` defaults to the first value's type.
  bool require(bool condition, llvm::StringRef what, Type found = nullptr) {
    if (!condition)
      checker.report(call.loc, diag::BadOperand, call.name, what, found ? found : values.front()->type);
    return condition;
  }

  Type resultElement(Type tile) {
    bool givesPositions = llvm::is_contained({TileKind::ArgMin, TileKind::ArgMax, TileKind::Argsort}, builtin.kind);
    return givesPositions ? types.numeric(ScalarKind::I32) : tile->element;
  }

  const Expr *mismatch(Type a, Type b) { return checker.report(call.loc, diag::ShapeMismatch, call.name, a, b); }
  Type shaped(Type element) { return checker.resolveTileType(call.loc, call.generics, element); }
  std::string firstName() {
    return values.empty() ? "" : checker.spellSource(*call.arguments.front().value, /*substitutesConstants=*/false);
  }
  const Expr *make(Type type) {
    return checker.make(call.loc, type, TileOperation{builtin.kind, axis, firstName()}, values);
  }

  Checker &checker;
  TypeTable &types;
  const TileBuiltin &builtin;
  CallSyntax call;
  Operands &values;
  // These are taken off the arguments.
  const syntax::Expr *callee = nullptr;
  const syntax::Expr *writtenAxis = nullptr;
  const syntax::Expr *keep = nullptr;
  const syntax::Expr *fill = nullptr;
  std::optional<unsigned> axis;
};

static llvm::ArrayRef<TileBuiltin> tileBuiltinTable() {
  using Check = TileBuiltinChecker;
  using enum TileBuiltin::Extras;
  constexpr Domain numbers = Domain::Numbers;
  // tools/docs/generate_builtins.py makes docs/builtins.md of these rows and their comments.
  static constexpr TileBuiltin table[] = {
      // Tiles
      /// load(a), load<R, C>(a, offsets…, fill: v) - A whole array, or a window of it, with `v` or zero outside
      {"load", &Check::load, 1, unboundedArguments, Shaped | Fill, TileKind::Load},
      /// store(a, t, offsets…) - Writes a window, and drops what lies outside `a`
      {"store", &Check::store, 2, unboundedArguments, 0, TileKind::Store},
      /// accumulate(a, t, offsets…) - Adds to a window in the same way, and never loses an update
      {"accumulate", &Check::store, 2, unboundedArguments, 0, TileKind::Accumulate, numbers},
      /// zeros<T, R, C>() - Zeros
      {"zeros", &Check::zeros, 0, 0, Shaped},
      /// full<R, C>(v) - The scalar `v` in every element
      {"full", &Check::full, 1, 1, Shaped},
      /// iota<N>() - The `i32`s from 0 to N - 1
      {"iota", &Check::iota, 0, 0, Shaped, TileKind::Iota},
      /// where(mask, a, b) - `a` where the mask holds, and else `b`
      {"where", &Check::where, 3, 3},
      /// map(f, arguments…) - `f` of each element of the tiles among the arguments
      {"map", &Check::map, 2, unboundedArguments, Function},
      /// gather(t, k, axis: d) - The elements at `k` along an axis, as NumPy's `take_along_axis`
      {"gather", &Check::gather, 2, 2, Axis, TileKind::Gather},
      /// scatter_add(t, k, v) - `t`, of rank 1, with `v` added at `k`
      {"scatter_add", &Check::scatterAdd, 3, 3, 0, TileKind::ScatterAdd, numbers},
      /// transpose(t) - The axes in reverse order
      {"transpose", &Check::transpose, 1, 1, 0, TileKind::Transpose},
      /// reshape<R, C>(t) - The same elements in row-major order
      {"reshape", &Check::reshape, 1, 1, Shaped},
      /// broadcast<R, C>(t) - `t` repeated to that shape
      {"broadcast", &Check::broadcast, 1, 1, Shaped},
      /// sum(t, axis: d, keep: true) - The sum
      {"sum", &Check::reduce, 1, 1, Axis | Keep, TileKind::Sum, numbers},
      /// prod(t, axis: d, keep: true) - The product
      {"prod", &Check::reduce, 1, 1, Axis | Keep, TileKind::Product, numbers},
      /// min(t, axis: d, keep: true) - The least element. A NaN is ignored
      {"min", &Check::reduce, 1, 1, Axis | Keep, TileKind::Min, numbers},
      /// max(t, axis: d, keep: true) - The greatest element. A NaN is ignored
      {"max", &Check::reduce, 1, 1, Axis | Keep, TileKind::Max, numbers},
      /// argmin(t, axis: d, keep: true) - The `i32` position of the first least element
      {"argmin", &Check::reduce, 1, 1, Axis | Keep, TileKind::ArgMin, numbers},
      /// argmax(t, axis: d, keep: true) - The `i32` position of the first greatest element
      {"argmax", &Check::reduce, 1, 1, Axis | Keep, TileKind::ArgMax, numbers},
      /// any(t, axis: d, keep: true) - Whether some element holds
      {"any", &Check::reduce, 1, 1, Axis | Keep, TileKind::Any, Domain::Bools},
      /// all(t, axis: d, keep: true) - Whether every element holds
      {"all", &Check::reduce, 1, 1, Axis | Keep, TileKind::All, Domain::Bools},
      /// reduce(f, t, axis: d, keep: true) - The elements combined by the associative `f(earlier, later)`
      {"reduce", &Check::reduce, 2, 2, Function | Axis | Keep},
      /// cumsum(t, axis: d) - The inclusive running sum
      {"cumsum", &Check::scan, 1, 1, Axis, {}, numbers},
      /// scan(f, t, axis: d) - The inclusive running `f(earlier, later)`
      {"scan", &Check::scan, 2, 2, Function | Axis},
      /// sort(t, axis: d) - The elements ascending, with NaN last
      {"sort", &Check::sort, 1, 1, Axis, TileKind::Sort, numbers},
      /// argsort(t, axis: d) - The `i32` positions that sort `t`, stably
      {"argsort", &Check::sort, 1, 1, Axis, TileKind::Argsort, numbers},
  };
  return table;
}

static const TileBuiltin *findTileBuiltin(llvm::StringRef name) {
  llvm::ArrayRef<TileBuiltin> table = tileBuiltinTable();
  const TileBuiltin *found =
      std::ranges::find(table, name, [](const TileBuiltin &row) -> llvm::StringRef { return row.name; });
  return found == std::end(table) ? nullptr : found;
}

bool isTileBuiltin(llvm::StringRef name) { return findTileBuiltin(name); }

std::vector<llvm::StringRef> tileBuiltinNames() {
  std::vector<llvm::StringRef> names;
  for (const TileBuiltin &row : tileBuiltinTable())
    names.push_back(row.name);
  return names;
}

const Expr *callTileBuiltin(Checker &checker, CallSyntax call) {
  const TileBuiltin &builtin = *findTileBuiltin(call.name);
  return TileBuiltinChecker(checker, builtin, std::move(call)).run();
}

} // namespace kernelc::sema
