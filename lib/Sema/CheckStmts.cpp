#include "Checker.h"
#include "Literals.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::sema {

/// How many `else if`s nest in each other before the rest of the chain starts afresh.
static constexpr size_t maxNestedArms = 32;

static bool isMapOperation(const Expr &expr, MapOperation::Kind kind) {
  return expr.as<MapOperation>() && expr.as<MapOperation>()->kind == kind;
}

static void splice(Block &block, const Block &tail) {
  if (block.flow.fallsThrough)
    llvm::append_range(block.statements, tail.statements);
  block.flow = block.flow.then(tail.flow);
}

Block Checker::checkBlock(const syntax::Block &syntax) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  auto scope = context->scope.open();
  Block block;
  for (const syntax::Stmt *stmt : syntax.statements) {
    if (shouldStop())
      break;
    spend(stmt->loc, 1);
    std::visit([&](const auto &node) { checkStmt(node, *stmt, block); }, stmt->node);
  }
  return block;
}

void Checker::append(Block &block, SourceLoc loc, Stmt::Node node, Flow flow) {
  // What cannot be reached has been checked, and is of no further use.
  if (!block.flow.fallsThrough)
    return;
  block.statements.push_back(&module.statements.emplace_back(Stmt{loc, std::move(node), flow}));
  block.flow = block.flow.then(flow);
}

void Checker::checkStmt(const syntax::Block &inner, const syntax::Stmt &, Block &block) {
  splice(block, checkBlock(inner));
}

void Checker::checkStmt(const syntax::Declaration &declaration, const syntax::Stmt &stmt, Block &block) {
  const Expr *value = checkInitialValue(declaration, stmt.loc);
  int64_t count = std::ssize(declaration.names);
  Type type = value->type;
  if (count > 1 && !type->isError() && (!type->isTuple() || std::ssize(type->members) != count))
    value = report(value->loc, diag::TupleCount, count, type);
  if (type->isNothing() && count == 1)
    value = report(value->loc, diag::NoValue);

  checkUnique(declaration.names);
  Declare node{{}, value};
  for (auto [index, name] : llvm::enumerate(declaration.names)) {
    Type part = count == 1 || value->type->isError() ? value->type : type->members[index].type;
    Variable::Kind kind = declaration.isVar ? Variable::Kind::Var : Variable::Kind::Let;
    node.variables.push_back(name.text.empty() ? nullptr : declare(kind, name, part));
  }
  append(block, stmt.loc, std::move(node));
}

const Expr *Checker::checkInitialValue(const syntax::Declaration &declaration, SourceLoc loc) {
  Annotation annotation = declaration.type ? resolveAnnotation(*declaration.type) : Annotation();
  Type type = annotation.type;
  if (declaration.value ? declaration.value->as<syntax::List>() != nullptr : type->isArray())
    return checkLocalArray(declaration, annotation, loc);
  if (!declaration.value)
    return zero(loc, type);
  const Expr *value = check(declaration.value);
  if (value->type->isArray() && declaration.isVar)
    return report(value->loc, diag::ArrayInVar);
  return type ? coerceToAnnotation(value, annotation) : settle(value);
}

const Expr *Checker::checkLocalArray(const syntax::Declaration &declaration, const Annotation &annotation,
                                     SourceLoc loc) {
  Type type = annotation.type;
  for (auto [axis, extent] : llvm::enumerate(annotation.extents))
    if (extent && type->shape[axis] == dynamicExtent)
      return report(extent->loc, diag::NeedsFixedShape);
  const Expr *array = invalid();
  if (declaration.value)
    array = checkList(*declaration.value, type, declaration.isVar || (type && type->isMutable));
  else if (!requireFixedShape(declaration.type->loc(), type)->isError())
    array = make(loc, types.array(type->element, type->shape, /*isMutable=*/true), LocalArray{});
  if (array->type->isArray())
    function->localArrays.push_back({declaration.names.front().loc, array->type->arrayBytes()});
  return array;
}

const Expr *Checker::coerceToAnnotation(const Expr *value, const Annotation &annotation) {
  value = coerce(value, annotation.type);
  return annotation.type->isArray() ? make(value->loc, annotation.type, Shaped{annotation.extents}, {value}) : value;
}

void Checker::checkStmt(const syntax::Assignment &assignment, const syntax::Stmt &stmt, Block &block) {
  context->assignmentTarget = assignment.target;
  const Expr *place = check(assignment.target);
  const Expr *value = check(assignment.value);
  if (isMapOperation(*place, MapOperation::Kind::Assign))
    return append(block, stmt.loc, Evaluate{assignToMap(assignment, place, value)});
  if (place->type->isTile() || place->as<TilePart>())
    return assignWithTiles(assignment, place, value, block);
  if (!checkWritable(*place, assignment.target->loc()))
    return;
  if (!assignment.op)
    return append(block, stmt.loc, Assign{place, std::nullopt, coerce(value, place->type)});

  bool adds = assignment.op == syntax::TokenKind::Plus || assignment.op == syntax::TokenKind::Minus;
  if (adds && place->wholeValue().as<Subscript>() &&
      !checkNotSurface(*place->wholeValue().operands.front(), {"+=", assignment.opLoc}))
    return;

  // `x += v` has the types of `x + v`, in which `x` must need no conversion.
  const Expr *result = binary({spelling(*assignment.op), assignment.opLoc}, *assignment.op, place, value);
  if (result->type == place->type)
    append(block, assignment.opLoc, Assign{place, result->as<Operation>()->op, result->operands[1]});
  else if (!result->type->isError())
    coerce(value, place->type);
}

void Checker::checkStmt(const syntax::ExprStmt &effect, const syntax::Stmt &stmt, Block &block) {
  const Expr *value = check(effect.expr);
  if (!value->type->isError() && !effect.expr->as<syntax::Call>() && !value->type->isNothing())
    report(stmt.loc, diag::UnusedValue);
  append(block, stmt.loc, Evaluate{settle(value)});
}

void Checker::checkStmt(const syntax::If &branch, const syntax::Stmt &stmt, Block &block) {
  std::vector<If> arms;
  for (const syntax::If::Arm &arm : branch.arms) {
    const Expr *condition = coerce(check(arm.condition), types.boolean());
    arms.push_back({condition, checkBlock(arm.body), {}});
  }
  Block otherwise = checkBlock(branch.otherwise);
  splice(block, arms.size() <= maxNestedArms ? nestArms(arms, otherwise) : flattenArms(stmt.loc, arms, otherwise));
}

Block Checker::nestArms(llvm::MutableArrayRef<If> arms, Block otherwise) {
  for (If &arm : llvm::reverse(arms)) {
    Flow flow = arm.whenTrue.flow.either(otherwise.flow);
    SourceLoc loc = arm.condition->loc;
    arm.whenFalse = std::exchange(otherwise, {});
    append(otherwise, loc, std::move(arm), flow);
  }
  return otherwise;
}

/// Cuts a long chain into short ones, each of which runs only if none before it has taken an arm:
///
///     var pending = true;
///     if pending { pending = false; if a { … } else if b { … } else { pending = true; } }
///     if pending { pending = false; if c { … } else if d { … } else { … } }
Block Checker::flattenArms(SourceLoc loc, llvm::MutableArrayRef<If> arms, const Block &otherwise) {
  Flow flow = otherwise.flow;
  for (const If &arm : arms)
    flow = flow.either(arm.whenTrue.flow);
  const Variable *pending = declare(Variable::Kind::Var, {"", loc}, types.boolean());
  const Expr *isPending = make(loc, pending->type, VariableRef{pending});
  auto setPending = [&](bool value) {
    Block block;
    append(block, loc, Assign{isPending, std::nullopt, boolean(loc, value)});
    return block;
  };

  Block result;
  append(result, loc, Declare{{pending}, boolean(loc, true)});
  for (; !arms.empty(); arms = arms.drop_front(std::min(arms.size(), maxNestedArms))) {
    If group{isPending, setPending(false), {}};
    bool isLast = arms.size() <= maxNestedArms;
    splice(group.whenTrue, nestArms(arms.take_front(maxNestedArms), isLast ? otherwise : setPending(true)));
    splice(result, nestArms(group, {}));
  }
  result.flow = flow;
  return result;
}

Flow Checker::checkLoopBody(Loop &loop, const syntax::Block &body) {
  context->loops.emplace_back();
  loop.body = checkBlock(body);
  loop.carried.assign(context->loops.back().begin(), context->loops.back().end());
  context->loops.pop_back();
  return {.returns = loop.body.flow.returns};
}

void Checker::checkStmt(const syntax::While &loop, const syntax::Stmt &stmt, Block &block) {
  While node;
  node.condition = coerce(check(loop.condition), types.boolean());
  Flow flow = checkLoopBody(node, loop.body);
  flow.fallsThrough = node.body.flow.breaks || !loop.condition->isAtom(syntax::TokenKind::True);
  append(block, stmt.loc, std::move(node), flow);
}

void Checker::checkStmt(const syntax::For &loop, const syntax::Stmt &stmt, Block &block) {
  const syntax::Range &range = loop.range;
  auto checkInteger = [&](const Expr *value) {
    return value->type == types.integerLiteral() ? value : asInteger(value, ScalarKind::I32);
  };
  const Expr *begin = range.begin ? checkInteger(check(range.begin)) : literal(stmt.loc, integerLiteral(0));
  context->loopSource = range.begin || loop.step ? nullptr : range.end;
  const Expr *end = checkInteger(check(range.end));
  if (isMapOperation(*end, MapOperation::Kind::FirstValue))
    return checkLoopOverValues(loop, end, stmt.loc, block);
  const Expr *step = loop.step ? checkInteger(check(loop.step)) : nullptr;
  Type type = commonType({"..", range.end->loc()}, {begin, end});
  if (type->isLiteral())
    type = step && widensTo(ScalarKind::I32, step->type->scalar) ? settled(step->type) : settled(type);

  For node;
  node.begin = coerce(begin, type);
  node.end = coerce(end, type);
  if (step && !type->isError()) {
    node.step = asInteger(step, isSigned(type->scalar) ? type->scalar : ScalarKind::I32);
    if (std::optional<Scalars> known = makeEvaluator(/*entersUserFunctions=*/false).evaluate(*node.step))
      node.step = known->front() == 1 ? nullptr : make(step->loc, node.step->type, Constant{*known});
  }
  auto scope = context->scope.open();
  node.counter = declare(Variable::Kind::Counter, range.name, type);
  Flow flow = checkLoopBody(node, loop.body);
  append(block, stmt.loc, std::move(node), flow);
}

void Checker::checkStmt(const syntax::Jump &jump, const syntax::Stmt &stmt, Block &block) {
  if (context->loops.empty())
    report(stmt.loc, diag::JumpOutsideLoop, spelling(jump.keyword));
  else if (jump.keyword == syntax::TokenKind::Break)
    append(block, stmt.loc, Break{}, {.fallsThrough = false, .breaks = true});
  else
    append(block, stmt.loc, Continue{}, {.fallsThrough = false, .continues = true});
}

void Checker::checkStmt(const syntax::Return &exit, const syntax::Stmt &stmt, Block &block) {
  Type type = function->result;
  const Expr *value = check(exit.value);
  if (value && type->isNothing() && !value->type->isError())
    report(value->loc, diag::UnexpectedReturnValue, function->name);
  else if (!value && !type->isNothing() && !type->isError())
    report(stmt.loc, diag::MissingReturn, function->name, type);
  else if (type->isArray() && (&stmt != context->callable->body->statements.back() || !block.flow.fallsThrough))
    report(stmt.loc, diag::EarlyArrayReturn);
  else if (value)
    value = coerceToAnnotation(value, context->result);
  bool isRight = !value || value->type == type;
  append(block, stmt.loc, Return{isRight ? value : invalid()}, {.fallsThrough = false, .returns = true});
}

} // namespace kernelc::sema
