#include "Builtins.h"

#include "PrintFormat.h"

namespace kernelc::sema {

class BuiltinChecker;

/// One row of the table of built-ins.
struct Builtin {
  llvm::StringLiteral name;
  const Expr *(BuiltinChecker::*check)();
  unsigned minArguments = 1;
  unsigned maxArguments = minArguments;
  Domain domain = Domain::Any;
  std::variant<std::monostate, Op, Atomic::Kind> detail = {};
  unsigned generics = 0;
};

/// Checks one call. Each public function is a way to check, which the table names.
class BuiltinChecker {
public:
  BuiltinChecker(Checker &checker, const Builtin &builtin, CallSyntax call)
      : checker(checker), types(checker.types), builtin(builtin), call(std::move(call)), values(this->call.values) {}

  const Expr *run() {
    if (builtin.check == &BuiltinChecker::bareGrad)
      return bareGrad();
    if (builtin.check == &BuiltinChecker::view && !call.arguments.empty() &&
        call.arguments.back().label.text == "adjoint")
      gradientAddress = call.arguments.consume_back().value;
    if (!checker.checkPositional(call))
      return checker.invalid();
    if (call.generics.size() != builtin.generics)
      return checker.report(call.loc, diag::GenericCount, call.name, builtin.generics, std::ssize(call.generics));
    if (!checkArgumentCount(checker, call, call.arguments.size(), builtin.minArguments, builtin.maxArguments))
      return checker.invalid();
    // These two take strings, which are no values.
    if (values.empty() && builtin.check != &BuiltinChecker::print && builtin.check != &BuiltinChecker::assertion)
      call = checker.checkArguments(call);
    return Checker::anyInvalid(values) ? checker.invalid() : applyToValues();
  }

  /// `grad(f)` that is not called in turn.
  const Expr *bareGrad() { return checker.report(call.loc, diag::MisusedGrad); }

  const Expr *detach() {
    Type type = values.front()->type;
    return require(!type->isArray() && !type->isNothing(), "values") ? checker.detach(call.loc, values.front())
                                                                     : checker.invalid();
  }

  /// An operation whose value depends on the width of its type, so that it cannot be folded on literals.
  const Expr *bitCount() { return checker.operation(call, op(), builtin.domain, values); }

  const Expr *operation() { return checker.foldToLiteral(bitCount(), values); }

  const Expr *reduction() {
    const Expr *vector = values.front();
    if (!checker.checkDomain(call, builtin.domain, values) || !require(vector->type->isVector(), "a vector"))
      return checker.invalid();
    return checker.make(call.loc, types.numeric(vector->type->scalar), Reduction{op()}, {vector});
  }

  const Expr *minOrMax() { return values.size() == 1 ? reduction() : operation(); }

  /// A function of scalars in Builtins.kc, applied per element. `NAME_float` takes its place for floats.
  const Expr *scalarLibrary() {
    auto build = [&checker = checker, use = Use(call)](Operands operands, Type type) {
      Entity *entity = type->holdsFloats() ? checker.builtinEntities.lookup((use.name + "_float").str()) : nullptr;
      const Function *callee = checker.instantiate(entity ? *entity : *checker.builtinEntities.lookup(use.name),
                                                   {{checker.types.numeric(type->scalar)}}, use.loc);
      if (!callee || callee->result->isError())
        return checker.invalid();
      return checker.makeCall(use.loc, Call{callee, /*isPerElement=*/true},
                              checker.types.numeric(callee->result->scalar, type->shape), std::move(operands));
    };
    return checker.foldToLiteral(checker.perElement(call, builtin.domain, values, build), values);
  }

  const Expr *predicate() {
    if (values.front()->type->isLiteral())
      values.front() = checker.coerce(values.front(), types.numeric(ScalarKind::F64));
    return scalarLibrary();
  }

  /// A function in Builtins.kc whose first argument is a vector.
  const Expr *vectorLibrary() {
    if (!checker.checkDomain(call, builtin.domain, values) || !require(values.front()->type->isVector(), "a vector"))
      return checker.invalid();
    return checker.callFunction(*checker.builtinEntities.lookup(call.name), call);
  }

  /// Builtins.kc has closed forms, such as `inverse3`, and one elimination in floats for the other sizes.
  const Expr *squareLibrary() {
    if (!requireSquare())
      return checker.invalid();
    std::string sized = call.name.str() + std::to_string(values.front()->type->shape.front());
    Entity *closedForm = checker.builtinEntities.lookup(sized);
    if (!checker.checkDomain(call, closedForm ? builtin.domain : Domain::Floats, values))
      return checker.invalid();
    return checker.callFunction(closedForm ? *closedForm : *checker.builtinEntities.lookup(call.name), call);
  }

  const Expr *random() {
    for (const Expr *&value : values)
      value = checker.convert(value->loc, checker.asInteger(value, ScalarKind::U64), ScalarKind::U64);
    return checker.callFunction(*checker.builtinEntities.lookup(call.name), call);
  }

  const Expr *dot() { return requireVectors() ? checker.matrixProduct(call, values[0], values[1]) : checker.invalid(); }

  const Expr *outer() {
    if (!requireVectors())
      return checker.invalid();
    int64_t columns = values[1]->type->shape.front();
    Type type = checker.numericType(call.loc, values[0]->type->scalar, {values[0]->type->shape.front(), columns});
    if (type->isError())
      return checker.invalid();
    return checker.operation(call, Op::Mul, builtin.domain,
                             {checker.shuffle(values[0], type->shape, [&](unsigned at) { return at / columns; }),
                              checker.shuffle(values[1], type->shape, [&](unsigned at) { return at % columns; })});
  }

  const Expr *transpose() {
    const Expr *matrix = values.front();
    if (!require(matrix->type->isMatrix(), "a matrix"))
      return checker.invalid();
    int64_t rows = matrix->type->shape[0];
    int64_t columns = matrix->type->shape[1];
    return checker.shuffle(matrix, {columns, rows}, [&](unsigned at) { return at % rows * columns + at / rows; });
  }

  const Expr *trace() {
    if (!requireSquare())
      return checker.invalid();
    int64_t size = values.front()->type->shape.front();
    values.front() = checker.shuffle(values.front(), size, [&](unsigned at) { return at * (size + 1); });
    return reduction();
  }

  const Expr *identity() {
    Type scalar = checker.resolveType(*call.generics[0]);
    std::optional<int64_t> size = checker.requireSize(*call.generics[1]);
    if (!size || scalar->isError() || !require(scalar->isScalar(), "scalars", scalar))
      return checker.invalid();
    Type type = checker.numericType(call.loc, scalar->scalar, {*size, *size});
    if (type->isError())
      return checker.invalid();
    const Expr *bits = checker.make(call.loc, types.numeric(ScalarKind::Bool, 2), Constant{{0, 1}});
    return checker.shuffle(checker.convert(call.loc, bits, scalar->scalar), type->shape,
                           [&](unsigned at) { return at % (*size + 1) == 0; });
  }

  const Expr *bitcast() {
    Type target = checker.resolveType(*call.generics.front());
    if (target->isError())
      return checker.invalid();
    const Expr *value = literalOfWidth(values.front(), bitWidth(target->scalar));
    Type source = value->type;
    if (source->isError())
      return value;
    if (!source->isNumeric() || !target->isNumeric() || bitWidth(source->scalar) != bitWidth(target->scalar) ||
        (!target->isScalar() && target->shape != source->shape))
      return checker.report(call.loc, diag::BadBitcast, source, target);
    return checker.make(call.loc, types.numeric(target->scalar, source->shape), Operation{Op::Bitcast}, {value});
  }

  const Expr *view() {
    const syntax::Expr *written = call.generics.front();
    const auto *prefix = written->as<syntax::Prefix>();
    bool isMutable = prefix && prefix->op == syntax::TokenKind::Mut;
    Type element = checker.resolveType(isMutable ? *prefix->operand : *written);
    if (element->isError())
      return checker.invalid();
    if (!element->isStorable())
      return checker.report(written->loc(), diag::NotStorable, "an array element", element);
    values.front() = checker.coerce(values.front(), types.numeric(ScalarKind::U64));
    Shape shape;
    for (const Expr *&extent : llvm::drop_begin(values)) {
      extent = checker.asInteger(extent, checker.indexType()->scalar);
      std::optional<int64_t> size = checker.staticExtent(extent);
      if (!size)
        return checker.invalid();
      shape.push_back(*size);
    }
    Type type = types.array(element, shape, isMutable);
    if (!gradientAddress)
      return checker.make(call.loc, type, FromAddress{}, values);
    if (!type->hasFloat())
      return checker.report(gradientAddress->loc(), diag::NothingToDifferentiate, element);
    const Expr *address = checker.coerce(checker.check(gradientAddress), types.numeric(ScalarKind::U64));
    return checker.make(call.loc, type, FromAddress{address, checker.derivativeType(type)}, values);
  }

  const Expr *addressOf() {
    if (!require(values.front()->type->isArray(), "an array"))
      return checker.invalid();
    return checker.make(call.loc, types.numeric(ScalarKind::U64), AddressOf{}, values);
  }

  const Expr *atomic() {
    const Expr *place = values.front();
    Atomic::Kind kind = std::get<Atomic::Kind>(builtin.detail);
    if (place->type->isArray() || !place->wholeValue().as<Subscript>())
      return checker.report(place->loc, diag::AtomicNeedsElement, call.name);
    // The other kinds mean the same for each component alone.
    bool needsScalar = kind == Atomic::Kind::Exchange || kind == Atomic::Kind::CompareAndSwap;
    if (!checker.checkWritable(*place, place->loc) || !checker.checkDomain(call, builtin.domain, {place}) ||
        !require(!needsScalar || place->type->isScalar(), "scalars"))
      return checker.invalid();
    for (const Expr *&value : llvm::drop_begin(values))
      value = checker.coerce(value, place->type);
    return checker.make(call.loc, place->type, Atomic{kind}, values);
  }

  const Expr *print() {
    std::optional<std::string> format = stringArgument(0);
    std::vector<Type> printed;
    for (const syntax::Argument &argument : call.arguments.drop_front()) {
      const Expr *value = checker.check(argument.value);
      value = value->type == types.integerLiteral() ? checker.asInteger(value, ScalarKind::I32) : checker.settle(value);
      if (value->type->hasTile())
        value = checker.report(value->loc, diag::BadOperand, call.name, "the elements of a tile", value->type);
      else if (value->type->isArray() || value->type->isNothing())
        value = checker.report(value->loc, diag::BadOperand, call.name, "values", value->type);
      values.push_back(value);
      printed.push_back(value->type);
    }
    if (!format || Checker::anyInvalid(values))
      return checker.invalid();
    SourceLoc formatLoc = call.arguments.front().value->loc();
    std::optional<std::vector<std::string>> texts = splitFormat(*format);
    if (!texts)
      return checker.report(formatLoc, diag::BadFormat);
    if (texts->size() != printed.size() + 1)
      return checker.report(formatLoc, diag::FormatCount, std::ssize(*texts) - 1, std::ssize(printed));
    if (llvm::sum_of(llvm::map_range(printed, std::mem_fn(&TypeInfo::scalarCount)), int64_t{0}) >
        limits::printedScalars)
      return checker.report(call.loc, diag::PrintsTooMuch, limits::printedScalars);
    return checker.make(call.loc, types.nothing(), Print{textsAroundScalars(*texts, printed)}, values);
  }

  const Expr *assertion() {
    const syntax::Expr &written = *call.arguments.front().value;
    const Expr *condition = checker.coerce(checker.check(&written), types.boolean());
    std::optional<std::string> text =
        call.arguments.size() > 1 ? stringArgument(1) : checker.spellSource(written, /*substitutesConstants=*/false);
    if (!text)
      return checker.invalid();
    return checker.make(call.loc, types.nothing(), Assert{"assertion failed: " + *text}, {condition});
  }

private:
  Op op() const { return std::get<Op>(builtin.detail); }

  const Expr *applyToValues() {
    if (!Checker::anyTile(values))
      return (this->*builtin.check)();
    if (values.size() == 1 && isTileBuiltin(call.name))
      return callTileBuiltin(checker, call);
    if (!isPerElementBuiltin(call.name))
      return (this->*builtin.check)();
    return checker.perTileElement(call, values, [&checker = checker, call = call](Operands scalars) mutable {
      call.values = std::move(scalars);
      return callBuiltin(checker, call);
    });
  }

  /// Reports that the built-in takes `what` unless the condition holds. `found` defaults to the first argument's type.
  bool require(bool condition, llvm::StringRef what, Type found = nullptr) {
    if (!condition)
      checker.report(call.loc, diag::BadOperand, call.name, what, found ? found : values.front()->type);
    return condition;
  }

  bool requireVectors() {
    return llvm::all_of(values,
                        [&](const Expr *value) { return require(value->type->isVector(), "vectors", value->type); });
  }

  bool requireSquare() {
    Type type = values.front()->type;
    return require(type->isMatrix() && type->shape[0] == type->shape[1], "a square matrix");
  }

  /// Gives a literal a type of that width, as in `bitcast<f32>(0xff80_0000)`.
  const Expr *literalOfWidth(const Expr *value, unsigned width) {
    using enum ScalarKind;
    if (!value->type->isLiteral())
      return value;
    const auto *number = value->as<Literal>();
    bool isNegative = number && number->integer && number->integer->isNegative();
    for (ScalarKind kind : {I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64})
      if (bitWidth(kind) == width && isFloat(kind) == value->type->holdsFloats() && isSigned(kind) == isNegative)
        return checker.coerce(value, types.numeric(kind));
    return checker.settle(value);
  }

  std::optional<std::string> stringArgument(size_t position) {
    const syntax::Expr &written = *call.arguments[position].value;
    if (written.isAtom(syntax::TokenKind::String))
      return unescape(*written.as<syntax::Atom>()->token);
    checker.report(written.loc(), diag::ExpectedString, call.name);
    return std::nullopt;
  }

  Checker &checker;
  TypeTable &types;
  const Builtin &builtin;
  CallSyntax call;
  Operands &values;
  /// The `adjoint:` of a view, which is taken off the arguments.
  const syntax::Expr *gradientAddress = nullptr;
};

static const Builtin *findBuiltin(llvm::StringRef name) {
  using enum Domain;
  using Check = BuiltinChecker;
  using AtomicKind = Atomic::Kind;
  static constexpr Builtin table[] = {
      // Per element
      {"abs", &Check::operation, 1, 1, Numbers, Op::Abs},
      {"min", &Check::minOrMax, 1, 2, Numbers, Op::Min},
      {"max", &Check::minOrMax, 1, 2, Numbers, Op::Max},
      {"floor", &Check::operation, 1, 1, Floats, Op::Floor},
      {"ceil", &Check::operation, 1, 1, Floats, Op::Ceil},
      {"round", &Check::operation, 1, 1, Floats, Op::Round},
      {"trunc", &Check::operation, 1, 1, Floats, Op::Trunc},
      {"sqrt", &Check::operation, 1, 1, Floats, Op::Sqrt},
      {"rsqrt", &Check::operation, 1, 1, Floats, Op::Rsqrt},
      {"cbrt", &Check::operation, 1, 1, Floats, Op::Cbrt},
      {"exp", &Check::operation, 1, 1, Floats, Op::Exp},
      {"exp2", &Check::operation, 1, 1, Floats, Op::Exp2},
      {"expm1", &Check::operation, 1, 1, Floats, Op::Expm1},
      {"log", &Check::operation, 1, 1, Floats, Op::Log},
      {"log2", &Check::operation, 1, 1, Floats, Op::Log2},
      {"log1p", &Check::operation, 1, 1, Floats, Op::Log1p},
      {"pow", &Check::operation, 2, 2, Floats, Op::Pow},
      {"sin", &Check::operation, 1, 1, Floats, Op::Sin},
      {"cos", &Check::operation, 1, 1, Floats, Op::Cos},
      {"tan", &Check::operation, 1, 1, Floats, Op::Tan},
      {"asin", &Check::operation, 1, 1, Floats, Op::Asin},
      {"acos", &Check::operation, 1, 1, Floats, Op::Acos},
      {"atan", &Check::operation, 1, 1, Floats, Op::Atan},
      {"atan2", &Check::operation, 2, 2, Floats, Op::Atan2},
      {"sinh", &Check::operation, 1, 1, Floats, Op::Sinh},
      {"cosh", &Check::operation, 1, 1, Floats, Op::Cosh},
      {"tanh", &Check::operation, 1, 1, Floats, Op::Tanh},
      {"erf", &Check::operation, 1, 1, Floats, Op::Erf},
      {"fma", &Check::operation, 3, 3, Floats, Op::Fma},
      {"popcount", &Check::bitCount, 1, 1, Integers, Op::Popcount},
      {"clz", &Check::bitCount, 1, 1, Integers, Op::Clz},
      {"ctz", &Check::bitCount, 1, 1, Integers, Op::Ctz},
      {"clamp", &Check::scalarLibrary, 3, 3, Numbers},
      {"sign", &Check::scalarLibrary, 1, 1, Numbers},
      {"floordiv", &Check::scalarLibrary, 2, 2, Numbers},
      {"ceildiv", &Check::scalarLibrary, 2, 2, Numbers},
      {"mod", &Check::scalarLibrary, 2, 2, Numbers},
      {"fract", &Check::scalarLibrary, 1, 1, Floats},
      {"lerp", &Check::scalarLibrary, 3, 3, Floats},
      {"smoothstep", &Check::scalarLibrary, 3, 3, Floats},
      {"isnan", &Check::predicate, 1, 1, Floats},
      {"isfinite", &Check::predicate, 1, 1, Floats},
      {"bitcast", &Check::bitcast, 1, 1, Any, {}, 1},
      // Vectors, matrices and quaternions
      {"sum", &Check::reduction, 1, 1, Numbers, Op::Add},
      {"dot", &Check::dot, 2, 2},
      {"outer", &Check::outer, 2, 2, Numbers},
      {"cross", &Check::vectorLibrary, 2, 2, Numbers},
      {"length", &Check::vectorLibrary, 1, 1, Floats},
      {"normalize", &Check::vectorLibrary, 1, 1, Floats},
      {"quat_mul", &Check::vectorLibrary, 2, 2, Floats},
      {"quat_rotate", &Check::vectorLibrary, 2, 2, Floats},
      {"quat_from_axis_angle", &Check::vectorLibrary, 2, 2, Floats},
      {"quat_to_matrix", &Check::vectorLibrary, 1, 1, Floats},
      {"identity", &Check::identity, 0, 0, Any, {}, 2},
      {"transpose", &Check::transpose, 1, 1},
      {"trace", &Check::trace, 1, 1, Numbers, Op::Add},
      {"determinant", &Check::squareLibrary, 1, 1, Numbers},
      {"inverse", &Check::squareLibrary, 1, 1, Floats},
      // Random numbers
      {"random_bits", &Check::random, 3, 3},
      {"random_uniform", &Check::random, 3, 3},
      {"random_normal", &Check::random, 3, 3},
      // Memory
      {"view", &Check::view, 1, 1 + limits::arrayRank, Any, {}, 1},
      {"address_of", &Check::addressOf, 1, 1},
      {"atomic_add", &Check::atomic, 2, 2, Numbers, AtomicKind::Add},
      {"atomic_min", &Check::atomic, 2, 2, Numbers, AtomicKind::Min},
      {"atomic_max", &Check::atomic, 2, 2, Numbers, AtomicKind::Max},
      {"atomic_and", &Check::atomic, 2, 2, Integers, AtomicKind::And},
      {"atomic_or", &Check::atomic, 2, 2, Integers, AtomicKind::Or},
      {"atomic_xor", &Check::atomic, 2, 2, Integers, AtomicKind::Xor},
      {"atomic_exchange", &Check::atomic, 2, 2, Numbers, AtomicKind::Exchange},
      {"atomic_cas", &Check::atomic, 3, 3, Numbers, AtomicKind::CompareAndSwap},
      // Effects
      {"print", &Check::print, 1, unboundedArguments},
      {"assert", &Check::assertion, 1, 2},
      // Derivatives
      {"grad", &Check::bareGrad},
      {"detach", &Check::detach},
  };
  const Builtin *found = std::ranges::find(table, name, [](const Builtin &row) -> llvm::StringRef { return row.name; });
  return found == std::end(table) ? nullptr : found;
}

bool isBuiltinFunction(llvm::StringRef name) { return findBuiltin(name) || isTileBuiltin(name); }

bool isPerElementBuiltin(llvm::StringRef name) {
  using Check = BuiltinChecker;
  const Builtin *builtin = findBuiltin(name);
  return builtin && llvm::is_contained({&Check::operation, &Check::minOrMax, &Check::bitCount, &Check::scalarLibrary,
                                        &Check::predicate, &Check::bitcast, &Check::random},
                                       builtin->check);
}

bool checkArgumentCount(Checker &checker, Use use, size_t count, unsigned least, unsigned most) {
  if (count >= least && count <= most)
    return true;
  std::string wanted = most == unboundedArguments ? "at least " + countOfArguments(least)
                       : least == most            ? countOfArguments(most)
                                                  : std::to_string(least) + " to " + countOfArguments(most);
  checker.report(use.loc, diag::ArgumentCount, use.name, wanted, static_cast<int64_t>(count));
  return false;
}

const Expr *callBuiltin(Checker &checker, CallSyntax call) {
  // Of the names that both tables have, only those for tiles take a label.
  bool hasLabel = !call.arguments.empty() && !call.arguments.back().label.text.empty();
  if (isTileBuiltin(call.name) && (hasLabel || !findBuiltin(call.name)))
    return callTileBuiltin(checker, std::move(call));
  const Builtin &builtin = *findBuiltin(call.name);
  return BuiltinChecker(checker, builtin, std::move(call)).run();
}

} // namespace kernelc::sema
