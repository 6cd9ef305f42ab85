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
    if (element->map && gradientAddress)
      return checker.report(gradientAddress->loc(), diag::NothingToDifferentiate, element);
    if (element->map)
      return checker.viewAsMap(types.arrayLike(element, element->shape, isMutable || element->isMutable), call);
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
    if (!require(values.front()->type->isArray() && !values.front()->type->texture, "an array or a map"))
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
    if (!checker.checkWritable(*place, place->loc) ||
        !checker.checkNotSurface(*place->wholeValue().operands.front(), call) ||
        !checker.checkDomain(call, builtin.domain, {place}) ||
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

static llvm::ArrayRef<Builtin> builtinTable() {
  using enum Domain;
  using Check = BuiltinChecker;
  using AtomicKind = Atomic::Kind;
  // tools/docs/generate_builtins.py makes docs/builtins.md of these rows and their comments.
  static constexpr Builtin table[] = {
      // Per element
      /// abs(x) - The magnitude
      {"abs", &Check::operation, 1, 1, Numbers, Op::Abs},
      /// min(a, b), min(v) - The lesser, or a vector's least component. A NaN is ignored
      {"min", &Check::minOrMax, 1, 2, Numbers, Op::Min},
      /// max(a, b), max(v) - The greater, or a vector's greatest component. A NaN is ignored
      {"max", &Check::minOrMax, 1, 2, Numbers, Op::Max},
      /// floor(x) - `x` rounded down
      {"floor", &Check::operation, 1, 1, Floats, Op::Floor},
      /// ceil(x) - `x` rounded up
      {"ceil", &Check::operation, 1, 1, Floats, Op::Ceil},
      /// round(x) - The nearest whole number, with ties to even
      {"round", &Check::operation, 1, 1, Floats, Op::Round},
      /// trunc(x) - `x` rounded towards zero
      {"trunc", &Check::operation, 1, 1, Floats, Op::Trunc},
      /// sqrt(x) - The square root
      {"sqrt", &Check::operation, 1, 1, Floats, Op::Sqrt},
      /// rsqrt(x) - `1 / sqrt(x)`
      {"rsqrt", &Check::operation, 1, 1, Floats, Op::Rsqrt},
      /// cbrt(x) - The cube root
      {"cbrt", &Check::operation, 1, 1, Floats, Op::Cbrt},
      /// exp(x) - e to the power `x`
      {"exp", &Check::operation, 1, 1, Floats, Op::Exp},
      /// exp2(x) - 2 to the power `x`
      {"exp2", &Check::operation, 1, 1, Floats, Op::Exp2},
      /// expm1(x) - `exp(x) - 1`, accurate near 0
      {"expm1", &Check::operation, 1, 1, Floats, Op::Expm1},
      /// log(x) - The natural logarithm
      {"log", &Check::operation, 1, 1, Floats, Op::Log},
      /// log2(x) - The logarithm to base 2
      {"log2", &Check::operation, 1, 1, Floats, Op::Log2},
      /// log1p(x) - `log(1 + x)`, accurate near 0
      {"log1p", &Check::operation, 1, 1, Floats, Op::Log1p},
      /// pow(x, e) - `x` to the power `e`
      {"pow", &Check::operation, 2, 2, Floats, Op::Pow},
      /// sin(radians) - The sine
      {"sin", &Check::operation, 1, 1, Floats, Op::Sin},
      /// cos(radians) - The cosine
      {"cos", &Check::operation, 1, 1, Floats, Op::Cos},
      /// tan(radians) - The tangent
      {"tan", &Check::operation, 1, 1, Floats, Op::Tan},
      /// asin(x) - The angle of that sine, from -π/2 to π/2
      {"asin", &Check::operation, 1, 1, Floats, Op::Asin},
      /// acos(x) - The angle of that cosine, from 0 to π
      {"acos", &Check::operation, 1, 1, Floats, Op::Acos},
      /// atan(x) - The angle of that tangent, from -π/2 to π/2
      {"atan", &Check::operation, 1, 1, Floats, Op::Atan},
      /// atan2(y, x) - The angle of the point (x, y), from -π to π
      {"atan2", &Check::operation, 2, 2, Floats, Op::Atan2},
      /// sinh(x) - The hyperbolic sine
      {"sinh", &Check::operation, 1, 1, Floats, Op::Sinh},
      /// cosh(x) - The hyperbolic cosine
      {"cosh", &Check::operation, 1, 1, Floats, Op::Cosh},
      /// tanh(x) - The hyperbolic tangent
      {"tanh", &Check::operation, 1, 1, Floats, Op::Tanh},
      /// erf(x) - The error function
      {"erf", &Check::operation, 1, 1, Floats, Op::Erf},
      /// fma(a, b, c) - `a * b + c`, rounded once
      {"fma", &Check::operation, 3, 3, Floats, Op::Fma},
      /// popcount(x) - The number of set bits, in the type of `x`
      {"popcount", &Check::bitCount, 1, 1, Integers, Op::Popcount},
      /// clz(x) - The number of leading zero bits, in the type of `x`; for 0, its width
      {"clz", &Check::bitCount, 1, 1, Integers, Op::Clz},
      /// ctz(x) - The number of trailing zero bits, in the type of `x`; for 0, its width
      {"ctz", &Check::bitCount, 1, 1, Integers, Op::Ctz},
      /// clamp(x, low, high) - `min(max(x, low), high)`
      {"clamp", &Check::scalarLibrary, 3, 3, Numbers},
      /// sign(x) - -1, 0 or 1. A NaN stays
      {"sign", &Check::scalarLibrary, 1, 1, Numbers},
      /// floordiv(a, b) - The quotient rounded down, as Python's `//`
      {"floordiv", &Check::scalarLibrary, 2, 2, Numbers},
      /// ceildiv(a, b) - The quotient rounded up
      {"ceildiv", &Check::scalarLibrary, 2, 2, Numbers},
      /// mod(a, b) - The remainder with the sign of `b`, as Python's `%`
      {"mod", &Check::scalarLibrary, 2, 2, Numbers},
      /// fract(x) - `x - floor(x)`
      {"fract", &Check::scalarLibrary, 1, 1, Floats},
      /// lerp(a, b, t) - `a + (b - a) * t`
      {"lerp", &Check::scalarLibrary, 3, 3, Floats},
      /// smoothstep(low, high, x) - A cubic step from 0 at `low` to 1 at `high`
      {"smoothstep", &Check::scalarLibrary, 3, 3, Floats},
      /// isnan(x) - Whether `x` is a NaN
      {"isnan", &Check::predicate, 1, 1, Floats},
      /// isfinite(x) - Whether `x` is neither infinite nor a NaN
      {"isfinite", &Check::predicate, 1, 1, Floats},
      /// bitcast<T>(x) - The bits of each scalar as a `T` of the same width
      {"bitcast", &Check::bitcast, 1, 1, Any, {}, 1},
      // Vectors, matrices and quaternions
      /// sum(v) - The sum of the components, from left to right
      {"sum", &Check::reduction, 1, 1, Numbers, Op::Add},
      /// dot(a, b) - The dot product
      {"dot", &Check::dot, 2, 2},
      /// outer(a, b) - The matrix whose row `r` is `a[r] * b`
      {"outer", &Check::outer, 2, 2, Numbers},
      /// cross(a, b) - The cross product of vectors of three
      {"cross", &Check::vectorLibrary, 2, 2, Numbers},
      /// length(v) - The Euclidean length
      {"length", &Check::vectorLibrary, 1, 1, Floats},
      /// normalize(v) - `v / length(v)`, or zero for the zero vector
      {"normalize", &Check::vectorLibrary, 1, 1, Floats},
      /// quat_mul(a, b) - The product of quaternions: the rotation `b`, and then `a`
      {"quat_mul", &Check::vectorLibrary, 2, 2, Floats},
      /// quat_rotate(q, v) - `v` rotated by the unit quaternion `q`
      {"quat_rotate", &Check::vectorLibrary, 2, 2, Floats},
      /// quat_from_axis_angle(axis, radians) - The rotation about an axis, which it normalises
      {"quat_from_axis_angle", &Check::vectorLibrary, 2, 2, Floats},
      /// quat_to_matrix(q) - The 3 by 3 matrix of a unit quaternion
      {"quat_to_matrix", &Check::vectorLibrary, 1, 1, Floats},
      /// identity<T, N>() - The N by N identity matrix
      {"identity", &Check::identity, 0, 0, Any, {}, 2},
      /// transpose(m) - The rows as columns
      {"transpose", &Check::transpose, 1, 1},
      /// trace(m) - The sum of a square matrix's diagonal
      {"trace", &Check::trace, 1, 1, Numbers, Op::Add},
      /// determinant(m) - In closed form for sizes 2 to 4. Others need floats, and use elimination with pivoting
      {"determinant", &Check::squareLibrary, 1, 1, Numbers},
      /// inverse(m) - In closed form for sizes 2 to 4, and else by elimination with pivoting
      {"inverse", &Check::squareLibrary, 1, 1, Floats},
      // Random numbers
      /// random_bits(seed, stream, counter) - The `u32` `w0`
      {"random_bits", &Check::random, 3, 3},
      /// random_uniform(seed, stream, counter) - `(w0 >> 8) / 2^24`, in [0, 1)
      {"random_uniform", &Check::random, 3, 3},
      /// random_normal(seed, stream, counter) - `sqrt(-2 log(((w0 >> 8) + 1) / 2^24)) cos(2π (w1 >> 8) / 2^24)`
      {"random_normal", &Check::random, 3, 3},
      // Memory
      /// view<T>(address, extents…) - A row-major array at a `u64` address; `view<mut T>` is writable
      {"view", &Check::view, 1, 1 + limits::arrayRank, Any, {}, 1},
      /// address_of(a) - The `u64` address of an array's first element
      {"address_of", &Check::addressOf, 1, 1},
      // Atomics
      /// atomic_add(a[i], v) - Adds `v`
      {"atomic_add", &Check::atomic, 2, 2, Numbers, AtomicKind::Add},
      /// atomic_min(a[i], v) - Keeps the lesser
      {"atomic_min", &Check::atomic, 2, 2, Numbers, AtomicKind::Min},
      /// atomic_max(a[i], v) - Keeps the greater
      {"atomic_max", &Check::atomic, 2, 2, Numbers, AtomicKind::Max},
      /// atomic_and(a[i], v) - Applies `& v`
      {"atomic_and", &Check::atomic, 2, 2, Integers, AtomicKind::And},
      /// atomic_or(a[i], v) - Applies `| v`
      {"atomic_or", &Check::atomic, 2, 2, Integers, AtomicKind::Or},
      /// atomic_xor(a[i], v) - Applies `^ v`
      {"atomic_xor", &Check::atomic, 2, 2, Integers, AtomicKind::Xor},
      /// atomic_exchange(a[i], v) - Stores the scalar `v`
      {"atomic_exchange", &Check::atomic, 2, 2, Numbers, AtomicKind::Exchange},
      /// atomic_cas(a[i], expected, v) - Stores the scalar `v` if the element has the bits of `expected`
      {"atomic_cas", &Check::atomic, 3, 3, Numbers, AtomicKind::CompareAndSwap},
      // Effects
      /// print("x = {}", values…) - Prints a line, with a value for each `{}`. `{{` and `}}` are braces
      {"print", &Check::print, 1, unboundedArguments},
      /// assert(c), assert(c, "text") - Faults unless `c` holds
      {"assert", &Check::assertion, 1, 2},
      // Derivatives
      /// grad(f)(x, others…) - The gradient of the function `f` by its first parameter
      {"grad", &Check::bareGrad},
      /// detach(x) - `x` as a constant, through which no derivative passes
      {"detach", &Check::detach},
  };
  return table;
}

static const Builtin *findBuiltin(llvm::StringRef name) {
  llvm::ArrayRef<Builtin> table = builtinTable();
  const Builtin *found = std::ranges::find(table, name, [](const Builtin &row) -> llvm::StringRef { return row.name; });
  return found == std::end(table) ? nullptr : found;
}

bool isBuiltinFunction(llvm::StringRef name) { return findBuiltin(name) || isTileBuiltin(name); }

std::vector<llvm::StringRef> builtinFunctionNames() {
  std::vector<llvm::StringRef> names = tileBuiltinNames();
  for (const Builtin &row : builtinTable())
    names.push_back(row.name);
  return names;
}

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
