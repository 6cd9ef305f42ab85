#include "FunctionPrinter.h"

#include "Spelling.h"
#include "kernelc/Analysis/Locations.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Emit/Source/SourcePrinters.h"
#include "kernelc/Support/LineDirective.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <kernelc/abi.h>

using namespace mlir;

namespace kernelc {

using Binding = Expression::Binding;

/// Longer expressions get a variable of their own.
constexpr size_t maxInlinedLength = 60;

bool usesMaps(ModuleOp module) {
  auto stopAtMap = [](machine::CallOp call) {
    return call->hasAttr(machine::mapCallMark) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return module.walk(stopAtMap).wasInterrupted();
}

FunctionPrinter::FunctionPrinter(machine::FuncOp function, const FileScope &file)
    : function(function), file(file), names(&file.names), origin(function.getLoc()) {
  bool canFault = contains<array::CheckOp>(function);
  for (BlockArgument argument : function.getBody()->getArguments())
    if (!argument.use_empty() || (canFault && argument.getArgNumber() <= KC_SLOT_FAULT_TAG))
      addParameter(argument);
  addTensorMaps();
}

/// Native code may hold a barrier, across which the accesses through a restricted pointer could move. And where a value
/// is copied into a restricted array, CUDA 13.0 takes the pointer that it came from to be restricted too.
static bool mayRestrictWrites(machine::FuncOp function) {
  auto stopAtObstacle = [](Operation *op) {
    auto access = dyn_cast<machine::AccessOpInterface>(op);
    auto address = dyn_cast<machine::AddressOp>(op);
    bool writesAtAddress = access && !isa<machine::LoadOp, machine::LanesLoadOp>(op) &&
                           !isa<machine::PointerType>(access.getBase().getType());
    bool isObstacle = isa<machine::CallOp>(op) || writesAtAddress || (address && !address.getOnlyTested());
    return isObstacle ? WalkResult::interrupt() : WalkResult::advance();
  };
  return !function.walk(stopAtObstacle).wasInterrupted();
}

void FunctionPrinter::addParameter(BlockArgument argument) {
  std::string type = spellType(argument.getType());
  if (isa<machine::PointerType>(argument.getType()) && !argument.use_empty()) {
    bool isOnlyRead = llvm::all_of(argument.getUsers(), [](Operation *user) {
      return isa<machine::LoadOp, machine::WideLoadOp, machine::LanesLoadOp, machine::LanesFetchOp, machine::StageOp,
                 machine::AddressOp, machine::PrefetchOp>(user);
    });
    if (isOnlyRead)
      type.insert(0, "const ");
    if (function.getFast() && !machine::escapes(argument) && (isOnlyRead || mayRestrictWrites(function)))
      type += "__restrict__";
  }
  parameters.push_back({argument, type, nameFor(argument)});
}

std::string FunctionPrinter::print(StringRef head) {
  // A `#line` holds for one line alone.
  const char *separator = file.debugInfo ? " " : "\n    ";
  auto declarations = llvm::map_to_vector(parameters, [&](const Parameter &parameter) {
    return fmt::format("{}{}{}{}", separator, parameter.type, parameter.type.back() == '*' ? "" : " ", parameter.name);
  });
  for (const std::string &name : tensorMapNames)
    declarations.push_back(fmt::format("{}const __grid_constant__ kc::tensor_map {}", separator, name));
  line("{}({}) {{", head.str(), llvm::join(declarations, ","));
  if (function.getFastmath() && !file.cuda)
    line("#pragma clang fp reassociate(on) reciprocal(on)");
  indented([&] { printBlock(*function.getBody()); });
  line("}}");
  if (file.debugInfo)
    out += lineDirective("<generated>", 1);
  return std::move(out);
}

void FunctionPrinter::markLine() {
  if (!file.debugInfo)
    return;
  if (SourcePosition position = sourcePosition(origin); position.line)
    out += lineDirective(position.file, position.line);
}

void FunctionPrinter::indented(function_ref<void()> printInside) {
  ++depth;
  printInside();
  --depth;
}

std::string FunctionPrinter::nameFor(Value value, StringRef otherwise) {
  StringRef wish = userName(value.getLoc());
  std::string name = names.claim(wish.empty() ? otherwise : wish);
  expressions[value] = {name};
  return name;
}

void FunctionPrinter::define(Value value, const std::string &initializer, StringRef otherwise) {
  if (value.use_empty())
    line("{};", initializer);
  else
    line("const {} {} = {};", spellType(value.getType()), nameFor(value, otherwise), initializer);
}

void FunctionPrinter::definePack(ValueRange values, StringRef wish, const std::string &initializer) {
  std::string name = names.claim(wish);
  line("const auto {} = {};", name, initializer);
  for (auto [position, value] : llvm::enumerate(values))
    expressions[value] = {fmt::format("{}.at[{}]", name, position)};
  packs[values.front().getDefiningOp()] = name;
}

SmallVector<std::string> FunctionPrinter::declareVariables(ValueRange values, ValueRange initialValues) {
  SmallVector<std::string> variables;
  for (auto [number, value] : llvm::enumerate(values)) {
    variables.push_back(nameFor(value));
    line("{} {} = {};", spellType(value.getType()), variables.back(),
         initialValues.empty() ? "{}" : textOf(initialValues[number]));
  }
  return variables;
}

/// All at once: a value may be one of the variables.
void FunctionPrinter::assign(ArrayRef<std::string> variables, ValueRange values) {
  SmallVector<std::string> sources;
  llvm::StringSet<> overwritten;
  for (auto [variable, value] : llvm::zip_equal(variables, values)) {
    sources.push_back(textOf(value));
    if (overwritten.contains(sources.back())) {
      sources.back() = names.claim("old_" + textOf(value));
      line("const {} {} = {};", spellType(value.getType()), sources.back(), textOf(value));
    }
    overwritten.insert(variable);
  }
  for (auto [variable, source] : llvm::zip(variables, sources))
    if (variable != source)
      line("{} = {};", variable, source);
}

static bool isLiteral(Operation *op) {
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
    return matchPattern(broadcast.getSource(), m_Constant());
  return isa<arith::ConstantOp>(op) && !isa<VectorType>(op->getResult(0).getType());
}

/// Variables change only at the end of a loop's body, so up to there an expression may wait for its one use.
static bool canWaitForUse(Operation *op) {
  if (!op->hasOneUse() || !userName(op->getLoc()).empty())
    return false;
  Operation *user = *op->user_begin();
  bool passesToLoop = user->hasTrait<OpTrait::IsTerminator>() && isa<scf::ForOp, scf::WhileOp>(user->getParentOp());
  return user->getBlock() == op->getBlock() && !passesToLoop;
}

static bool sharesLineWithUse(Operation *op) {
  SourcePosition own = sourcePosition(op->getLoc()), use = sourcePosition(op->user_begin()->getLoc());
  return own.line == use.line && own.file == use.file;
}

bool FunctionPrinter::printAsExpression(Operation *op) {
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) { return expressions.at(operand); });
  std::optional<Expression> expression = spellExpression(op, operands, {file.cuda, function.getFastmath()});
  if (!expression)
    return false;
  if (std::optional<Expression> part = spellWidenedPart(op))
    expression = part;
  bool canWait = canWaitForUse(op) && (!file.debugInfo || sharesLineWithUse(op));
  if (isLiteral(op) || (canWait && expression->text.size() <= maxInlinedLength))
    expressions[op->getResult(0)] = *expression;
  else if (!op->use_empty())
    define(op->getResult(0), expression->text);
  return true;
}

void FunctionPrinter::printBlock(Block &block) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      printOp(&op);
}

void FunctionPrinter::printOp(Operation *op) {
  llvm::SaveAndRestore inside(origin, file.debugInfo && sourcePosition(op->getLoc()).line ? op->getLoc() : origin);
  TypeSwitch<Operation *>(op)
      .Case([&](scf::IfOp branch) { printIf(branch); })
      .Case([&](scf::ForOp loop) { printFor(loop); })
      .Case([&](scf::WhileOp loop) { printWhile(loop); })
      .Case([&](machine::EachLaneOp each) { printEachLane(each); })
      .Case([&](machine::CallOp call) { printCall(call); })
      .Case([&](machine::DivideAllOp all) {
        definePack(all.getQuotients(), "quotients", fmt::format("kc::divide_all({})", listOf(all.getOperands())));
      })
      .Case([&](array::CheckOp check) { printCheck(check); })
      .Case([&](array::PrintOp print) { printPrint(print); })
      .Default([&](Operation *) {
        if (printMemoryOp(op) || printGroupOp(op) || printWarpOp(op) || printTextureOp(op) || printAsExpression(op))
          return;
        op->emitError() << "internal error: no source code for " << op->getName();
        declareVariables(op->getResults());
      });
}

void FunctionPrinter::printIf(scf::IfOp branch) {
  SmallVector<std::string> results = declareVariables(branch.getResults());
  auto printSide = [&](Block &side) {
    indented([&] {
      printBlock(side);
      assign(results, side.getTerminator()->getOperands());
    });
  };
  line("if ({}) {{", textOf(branch.getCondition()));
  printSide(*branch.thenBlock());
  if (Block *side = branch.elseBlock(); side && (!results.empty() || !side->without_terminator().empty())) {
    line("}} else {{");
    printSide(*side);
  }
  line("}}");
}

void FunctionPrinter::printFor(scf::ForOp loop) {
  SmallVector<std::string> carried = declareVariables(loop.getRegionIterArgs(), loop.getInitArgs());
  if (auto copies = loop->getAttrOfType<IntegerAttr>(machine::unrollMark))
    line("#pragma unroll {}", copies.getInt());

  std::string counter = nameFor(loop.getInductionVar(), "step");
  std::string limit = expressions.at(loop.getUpperBound()).within(Binding::Sum), step = textOf(loop.getStep());
  std::string advance = loop.getUnsignedCmp()
                            ? fmt::format("kc::u({0}) < kc::u({1}); {0} = kc::add({0}, {2})", counter, limit, step)
                            : fmt::format("{0} < {1}; {0} += {2}", counter, limit, step);
  line("for ({} {} = {}; {}) {{", spellType(loop.getInductionVar().getType()), counter, textOf(loop.getLowerBound()),
       advance);
  indented([&] {
    if (loop->hasAttr(machine::singleCopyMark))
      line("kc::forbid_loop_copies();");
    printBlock(*loop.getBody());
    assign(carried, loop.getYieldedValues());
  });
  line("}}");
  for (auto [result, variable] : llvm::zip(loop.getResults(), carried))
    expressions[result] = {variable};
}

void FunctionPrinter::printWhile(scf::WhileOp loop) {
  SmallVector<Value> usedResults, finalValues;
  scf::ConditionOp test = loop.getConditionOp();
  for (auto [result, passed] : llvm::zip(loop.getResults(), test.getArgs())) {
    if (!result.use_empty()) {
      usedResults.push_back(result);
      finalValues.push_back(passed);
    }
  }
  SmallVector<std::string> results = declareVariables(usedResults);
  SmallVector<std::string> carried = declareVariables(loop.getBeforeArguments(), loop.getInits());
  line("while (true) {{");
  indented([&] {
    printBlock(*loop.getBeforeBody());
    line("if (!{}) {{", expressions.at(test.getCondition()).within(Binding::Primary));
    indented([&] {
      assign(results, finalValues);
      line("break;");
    });
    line("}}");
    for (auto [argument, passed] : llvm::zip(loop.getAfterArguments(), test.getArgs()))
      expressions[argument] = Expression(expressions.at(passed));
    printBlock(*loop.getAfterBody());
    assign(carried, loop.getYieldOp().getOperands());
  });
  line("}}");
}

void FunctionPrinter::printEachLane(machine::EachLaneOp each) {
  // Results are gathered in arrays: writing one lane of a register at a time is slow, and for a mask means something
  // else.
  SmallVector<std::string> results;
  for (Type type : each.getResultTypes()) {
    auto vector = cast<VectorType>(type);
    line("{} {}[{}] = {{}};", spellType(vector.getElementType()), results.emplace_back(names.claim("each")),
         vector.getNumElements());
  }
  // So are the operands, or Clang would store each register again for every lane. The loop of a check hardly ever runs.
  llvm::MapVector<Value, Expression> registers;
  if (!contains<array::CheckOp>(each))
    for (auto extract : each.getBody()->getOps<vector::ExtractOp>())
      if (!extract.getType().isInteger(1))
        registers.try_emplace(extract.getSource(), expressions.at(extract.getSource()));
  std::string mask = textOf(each.getMask());
  for (auto &[value, expression] : registers) {
    std::string array = names.claim("spilled");
    line("const auto {} = simd::to_array({});", array, expression.text);
    expressions[value] = {array + ".at"};
  }
  std::string lanes = names.claim("lanes");
  line("for (uint32_t {0} = simd::lanes_of({1}); {0} != 0; {0} &= {0} - 1) {{", lanes, mask);
  indented([&] {
    Value lane = each.getBody()->getArgument(0);
    line("const int32_t {} = __builtin_ctz({});", nameFor(lane), lanes);
    printBlock(*each.getBody());
    for (auto [result, value] : llvm::zip(results, each.getBody()->getTerminator()->getOperands()))
      line("{}[{}] = {};", result, textOf(lane), textOf(value));
  });
  line("}}");
  for (auto &[value, expression] : registers)
    expressions[value] = expression;
  for (auto [result, array] : llvm::zip(each.getResults(), results))
    if (!result.use_empty())
      define(result, fmt::format("simd::from_array({})", array));
}

void FunctionPrinter::printCall(machine::CallOp call) {
  auto arguments = llvm::map_to_vector(call.getArguments(), [&](Value argument) { return textOf(argument); });
  llvm::append_range(arguments, declareVariables(call.getResults()));
  line("{}({});", call.getEntry().str(), llvm::join(arguments, ", "));
}

void FunctionPrinter::printCheck(array::CheckOp check) {
  Block *body = function.getBody();
  SmallVector<std::string> arguments = {textOf(body->getArgument(KC_SLOT_FAULT_RECORD)),
                                        textOf(body->getArgument(KC_SLOT_FAULT_TAG)),
                                        std::to_string(check->getAttrOfType<IntegerAttr>(faultSiteMark).getInt())};
  for (Value value : check.getValues())
    arguments.push_back(textOf(value));
  line("if (!{}) // Line {}.", expressions.at(check.getCondition()).within(Binding::Primary),
       sourcePosition(check.getLoc()).line);
  indented([&] { line("return kc::fault({});", llvm::join(arguments, ", ")); });
}

void FunctionPrinter::printPrint(array::PrintOp print) {
  std::string format, arguments;
  for (auto [number, text] : llvm::enumerate(print.getTexts().getAsValueRange<StringAttr>())) {
    format += spellFormatText(text);
    if (number == print.getValues().size())
      break;
    Value value = print.getValues()[number];
    arguments += ", " + expressions.at(value).within(Binding::Sum);
    if (value.getType().isInteger(1)) {
      format += "%s";
      arguments += R"( ? "true" : "false")";
    } else if (value.getType().isInteger()) {
      format += print.getIsUnsigned()[number] ? "%lu" : "%ld";
    } else {
      format += value.getType().isF32() ? "%.7g" : "%.15g";
    }
  }
  line(R"(KC_PRINT("{}\n"{});)", format, arguments);
}

} // namespace kernelc
