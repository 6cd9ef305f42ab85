#include "Expressions.h"

#include "Spelling.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <fmt/format.h>

using namespace mlir;

namespace kernelc {
namespace {

using Binding = Expression::Binding;

/// The ops that are a call of a prelude function with their operands.
StringRef functionFor(Operation *op) {
  static const llvm::StringMap<StringRef> functions = {
      {"arith.minsi", "min"},     {"arith.maxsi", "max"},    {"arith.minui", "umin"}, {"arith.maxui", "umax"},
      {"arith.minnumf", "fmin"},  {"arith.maxnumf", "fmax"}, {"arith.remf", "fmod"},  {"arith.shli", "shl"},
      {"math.absf", "fabs"},      {"math.absi", "abs"},      {"math.powf", "pow"},    {"math.roundeven", "rint"},
      {"math.ctpop", "popcount"}, {"math.ctlz", "clz"},      {"math.cttz", "ctz"}};
  if (StringRef function = functions.lookup(op->getName().getStringRef()); !function.empty())
    return function;
  return op->getName().getDialectNamespace() == "math" ? op->getName().stripDialect() : "";
}

Expression infix(const Expression &lhs, StringRef symbol, const Expression &rhs, Binding binding = Binding::Loose) {
  Binding right = binding == Binding::Product ? Binding::Prefix : Binding::Product;
  Binding left = std::min(binding, Binding::Sum);
  return {fmt::format("{} {} {}", lhs.within(left), symbol.str(), rhs.within(right)), binding};
}

Expression prefix(StringRef symbol, const Expression &operand) {
  return {symbol.str() + operand.within(Binding::Primary), Binding::Prefix};
}

Expression call(const Twine &function, ArrayRef<Expression> arguments) {
  auto texts = llvm::map_range(arguments, [](const Expression &argument) { return argument.text; });
  return {fmt::format("{}({})", function.str(), llvm::join(texts, ", "))};
}

class Speller {
public:
  Speller(Operation *op, ArrayRef<Expression> operands, ExpressionOptions options)
      : op(op), type(op->getResult(0).getType()), operands(operands), options(options) {}

  std::optional<Expression> spell() {
    if (std::optional<Expression> result = spellInteger())
      return result;
    if (std::optional<Expression> result = spellFloat())
      return result;
    if (std::optional<Expression> result = spellConversion())
      return result;
    if (StringRef function = functionFor(op); !function.empty())
      return library(mayApproximate(function) ? "approximate_" + function.str() : function.str(), operands);
    return spellOther();
  }

private:
  using Switch = TypeSwitch<Operation *, std::optional<Expression>>;

  bool isVector() const { return isa<VectorType>(type); }
  bool isBoolean() const { return getElementTypeOrSelf(type).isInteger(1); }
  /// C++ computes on these as `int`.
  bool isNarrow() const { return type.isInteger(8) || type.isInteger(16); }

  Expression library(const Twine &function, ArrayRef<Expression> arguments) const {
    return call((isVector() ? "simd::" : "kc::") + function, arguments);
  }
  Expression converted(const Expression &value) const {
    return call(isVector() ? "simd::convert<" + spellType(type) + ">" : spellType(type), value);
  }
  Expression asUnsigned(unsigned operand) const { return library("u", operands[operand]); }
  Expression binary(StringRef symbol, Binding binding = Binding::Loose) const {
    Expression result = infix(operands[0], symbol, operands[1], binding);
    return isNarrow() ? converted(result) : result;
  }
  Expression unsignedBinary(StringRef symbol) const { return converted(infix(asUnsigned(0), symbol, asUnsigned(1))); }
  Expression logical(StringRef symbol, StringRef onBooleans) const {
    return binary(isBoolean() && !isVector() ? onBooleans : symbol);
  }
  Expression negated(const Expression &condition) const { return prefix(isVector() ? "~" : "!", condition); }
  Expression comparison(const Expression &lhs, StringRef symbol, const Expression &rhs) const {
    return isVector() ? library("to_mask", infix(lhs, symbol, rhs)) : infix(lhs, symbol, rhs);
  }

  template <typename Op>
  Expression wrapping(Op arithmetic, StringRef function, StringRef symbol, Binding binding) const {
    return arithmetic.hasNoSignedWrap() ? binary(symbol, binding) : library(function, operands);
  }

  bool mayApproximate(StringRef function) const {
    static constexpr StringLiteral approximable[] = {"rsqrt", "sqrt", "exp", "exp2",  "log",
                                                     "log2",  "sin",  "cos", "divide"};
    return options.cuda && type.isF32() &&
           (op->hasAttr(machine::normalOperandMark) ||
            (options.fastmath && llvm::is_contained(approximable, function)));
  }

  static bool isTrue(Value value) {
    auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
    return matchPattern(broadcast ? broadcast.getSource() : value, m_One());
  }

  std::optional<Expression> spellInteger() const {
    return Switch(op)
        .Case([&](arith::AddIOp add) { return wrapping(add, "add", "+", Binding::Sum); })
        .Case([&](arith::SubIOp subtract) { return wrapping(subtract, "sub", "-", Binding::Sum); })
        .Case([&](arith::MulIOp multiply) { return wrapping(multiply, "mul", "*", Binding::Product); })
        .Case([&](arith::DivSIOp) { return binary("/", Binding::Product); })
        .Case([&](arith::RemSIOp) { return binary("%", Binding::Product); })
        .Case([&](arith::DivUIOp) { return unsignedBinary("/"); })
        .Case([&](arith::RemUIOp) { return unsignedBinary("%"); })
        .Case([&](array::DivOp divide) { return library(divide.getIsUnsigned() ? "udiv" : "div", operands); })
        .Case([&](array::RemOp remainder) { return library(remainder.getIsUnsigned() ? "urem" : "rem", operands); })
        .Case([&](arith::ShRSIOp) { return binary(">>"); })
        .Case([&](arith::ShRUIOp) { return unsignedBinary(">>"); })
        .Case([&](arith::AndIOp) { return logical("&", "&&"); })
        .Case([&](arith::OrIOp) { return logical("|", "||"); })
        .Case([&](arith::XOrIOp flip) {
          return isBoolean() && isTrue(flip.getRhs()) ? negated(operands[0]) : logical("^", "!=");
        })
        .Case([&](arith::CmpIOp compare) {
          static constexpr StringLiteral symbols[] = {"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
          StringRef symbol = symbols[unsigned(compare.getPredicate())];
          return compare.getPredicate() >= arith::CmpIPredicate::ult ? comparison(asUnsigned(0), symbol, asUnsigned(1))
                                                                     : comparison(operands[0], symbol, operands[1]);
        })
        .Default(std::nullopt);
  }

  Expression compareFloats(arith::CmpFPredicate predicate) const {
    using enum arith::CmpFPredicate;
    auto either = [&](const Expression &a, const Expression &b) { return infix(a, isVector() ? "|" : "||", b); };
    static const llvm::DenseMap<arith::CmpFPredicate, StringRef> symbols = {{OEQ, "=="}, {UNE, "!="}, {OLT, "<"},
                                                                            {OLE, "<="}, {OGT, ">"},  {OGE, ">="}};
    if (StringRef symbol = symbols.lookup(predicate); !symbol.empty())
      return comparison(operands[0], symbol, operands[1]);
    if (predicate == ONE)
      return either(compareFloats(OLT), compareFloats(OGT));
    if (predicate == UNO)
      return either(library("isnan", operands[0]), library("isnan", operands[1]));
    static const llvm::DenseMap<arith::CmpFPredicate, arith::CmpFPredicate> opposites = {
        {UEQ, ONE}, {ORD, UNO}, {ULT, OGE}, {ULE, OGT}, {UGT, OLE}, {UGE, OLT}};
    return negated(compareFloats(opposites.at(predicate)));
  }

  std::optional<Expression> spellFloat() const {
    if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) && machine::isHalf(type))
      return library(op->getName().stripDialect().drop_back() + halfSuffix(type), operands);
    return Switch(op)
        .Case([&](arith::AddFOp) { return binary("+", Binding::Sum); })
        .Case([&](arith::SubFOp) { return binary("-", Binding::Sum); })
        .Case([&](arith::MulFOp) { return binary("*", Binding::Product); })
        .Case([&](arith::DivFOp) {
          return mayApproximate("divide") ? library("approximate_divide", operands) : binary("/", Binding::Product);
        })
        .Case([&](arith::NegFOp) { return prefix("-", operands[0]); })
        .Case([&](arith::CmpFOp compare) { return compareFloats(compare.getPredicate()); })
        .Case([&](math::FmaOp fma) {
          return library(fma.getFastmath() == arith::FastMathFlags::none ? "fma" : "mad", operands);
        })
        .Default(std::nullopt);
  }

  Expression reduced(vector::CombiningKind kind) const {
    using Kind = vector::CombiningKind;
    if (kind == Kind::ADD || kind == Kind::OR)
      return call(isBoolean() ? "simd::any" : "simd::sum", operands);
    return call("simd::reduce_" + vector::stringifyCombiningKind(kind), operands);
  }

  std::optional<Expression> spellConversion() const {
    if (options.cuda && type.isF32() && machine::widensNarrowInteger(op))
      return library("to_float", isa<arith::SIToFPOp>(op) ? operands[0] : asUnsigned(0));
    return Switch(op)
        .Case<arith::ExtSIOp, arith::TruncIOp, arith::SIToFPOp, arith::IndexCastOp, machine::WidenOp,
              machine::AddressOp>([&](auto) { return converted(operands[0]); })
        .Case<arith::ExtUIOp, arith::UIToFPOp>([&](auto) { return converted(asUnsigned(0)); })
        .Case([&](arith::ExtFOp extend) {
          StringRef half = halfSuffix(extend.getIn().getType());
          return half.empty() ? converted(operands[0]) : library("from" + half, operands);
        })
        .Case([&](arith::TruncFOp) {
          return halfSuffix(type).empty() ? converted(operands[0]) : library("to" + halfSuffix(type), operands);
        })
        .Case([&](arith::BitcastOp) { return library("bit_cast<" + spellType(type) + ">", operands); })
        .Case([&](array::ToIntegerOp convert) {
          std::string integer = (convert.getIsUnsigned() ? "u" : "") + spellType(getElementTypeOrSelf(type));
          bool isNative = options.cuda && convert.getValue().getType().isF32() && !type.isInteger(64);
          Expression result =
              isNative ? library("to_" + integer, operands) : library("to_integer<" + integer + ">", operands);
          return convert.getIsUnsigned() ? converted(result) : result;
        })
        .Default(std::nullopt);
  }

  Expression choice() const {
    if (!isVector())
      return {fmt::format("{} ? {} : {}", operands[0].within(Binding::Sum), operands[1].within(Binding::Sum),
                          operands[2].within(Binding::Sum)),
              Binding::Loose};
    return library("select", operands);
  }

  std::optional<Expression> spellOther() const {
    auto ofThreads = [&](StringRef what, auto query) {
      if (query.getGroup() == 1)
        return Expression{fmt::format("kc::thread_{}<{}>({})", what.str(), spellType(type), query.getDimension())};
      if (query.getDimension() == 2 && op->getParentOfType<machine::FuncOp>()->hasAttr(machine::slicedMark))
        return Expression{fmt::format("kc::cluster_{}<{}>()", what.str(), spellType(type))};
      return Expression{fmt::format("kc::program_{}<{}>({}, {})", what.str(), spellType(type), query.getGroup(),
                                    query.getDimension())};
    };
    return Switch(op)
        .Case([&](arith::ConstantOp constant) {
          std::string text = spellConstant(constant.getValue());
          return Expression{text, text.front() == '-' ? Binding::Prefix : Binding::Primary};
        })
        .Case([&](arith::SelectOp) { return choice(); })
        .Case([&](vector::BroadcastOp broadcast) {
          return isBoolean() ? library("all_or_none<" + Twine(broadcast.getType().getNumElements()) + ">", operands)
                             : call(spellType(type), operands);
        })
        .Case([&](vector::ExtractOp) {
          return call(spellType(type), Expression{operands[0].within(Binding::Primary) + "[" + operands[1].text + "]"});
        })
        .Case([&](vector::ShuffleOp shuffle) {
          SmallVector<Expression> arguments(operands);
          for (int64_t source : shuffle.getMask())
            arguments.push_back({std::to_string(source)});
          return call("__builtin_shufflevector", arguments);
        })
        .Case([&](vector::ReductionOp reduction) { return reduced(reduction.getKind()); })
        .Case([&](machine::ThreadIndexOp index) { return ofThreads("index", index); })
        .Case([&](machine::ThreadCountOp count) { return ofThreads("count", count); })
        .Default(std::nullopt);
  }

  Operation *op;
  Type type;
  ArrayRef<Expression> operands;
  ExpressionOptions options;
};

} // namespace

std::optional<Expression> spellExpression(Operation *op, ArrayRef<Expression> operands, ExpressionOptions options) {
  return op->getNumResults() == 1 ? Speller(op, operands, options).spell() : std::nullopt;
}

Expression spellSum(const Expression &lhs, const Expression &rhs, Type type) {
  if (isa<FloatType>(getElementTypeOrSelf(type)))
    return infix(lhs, "+", rhs, Binding::Sum);
  return call(isa<VectorType>(type) ? "simd::add" : "kc::add", {lhs, rhs});
}

} // namespace kernelc
