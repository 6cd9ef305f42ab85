// Hash maps: their types, their methods, and the statements that use them.

#include "Builtins.h"

namespace kernelc::sema {

using Action = MapOperation::Kind;

static bool isWord(Type type) { return type->isScalar() && bitWidth(type->scalar) >= 32; }

Type Checker::resolveMapType(const syntax::Name &name, SourceLoc loc) {
  MapType map{name.text == "hashmap"   ? MapType::Kind::Map
              : name.text == "hashset" ? MapType::Kind::Set
                                       : MapType::Kind::Multimap};
  int64_t wanted = map.hasValues() ? 2 : 1;
  if (std::ssize(name.arguments) != wanted)
    return report(loc, diag::GenericCount, name.text, wanted, std::ssize(name.arguments))->type;
  Type key = resolveType(*name.arguments.front());
  Type value = map.hasValues() ? resolveType(*name.arguments.back()) : types.numeric(map.value);
  if (key->isError() || value->isError())
    return types.error();
  if (!isWord(key) || !key->holdsIntegers())
    return report(name.arguments.front()->loc(), diag::BadMapKey, key)->type;
  if (!isWord(value))
    return report(name.arguments.back()->loc(), diag::BadMapValue, value)->type;
  map.key = key->scalar;
  map.value = value->scalar;
  return types.map(map);
}

Type Checker::resolveGlobalMapType(Type map, const syntax::Index &index) {
  if (index.selectors.size() != 1 || index.selectors.front().isRange)
    return report(index.base->loc(), diag::MapNeedsSize, map)->type;
  std::optional<int64_t> entries = requireSize(*index.selectors.front().begin);
  if (!entries)
    return types.error();
  // More entries than that are refused for their size in any case.
  uint64_t bytes = kc_map_bytes_for(map->map->layout(), std::min(*entries, limits::globalBytes));
  return types.arrayLike(map, static_cast<int64_t>(bytes) / MapType::wordBytes, /*isMutable=*/true);
}

const Expr *Checker::viewAsMap(Type type, const CallSyntax &call) {
  if (!checkArgumentCount(*this, call, call.values.size(), 2, 2))
    return invalid();
  return make(call.loc, type, MapOperation{Action::FromAddress},
              {coerce(call.values[0], types.numeric(ScalarKind::U64)), asInteger(call.values[1], ScalarKind::I64)});
}

namespace {

struct Method {
  enum Families : uint8_t { OfMaps = 1, OfSets = 2, OfMultimaps = 4, OfAll = 7 };

  llvm::StringLiteral name;
  Action action;
  unsigned families;
  /// After the key or the slot.
  bool takesValue = false;
  bool writes = false;
};

constexpr Method methods[] = {
    {"insert", Action::Insert, Method::OfAll, true, true},
    {"try_insert", Action::TryInsert, Method::OfAll, true, true},
    {"get_or_insert", Action::GetOrInsert, Method::OfMaps, true, true},
    {"merge", Action::Merge, Method::OfMaps, true, true},
    {"find", Action::Find, Method::OfMaps | Method::OfMultimaps},
    {"get", Action::Get, Method::OfMaps | Method::OfMultimaps, true},
    {"contains", Action::Contains, Method::OfAll},
    {"erase", Action::Erase, Method::OfMaps | Method::OfSets, false, true},
    {"count", Action::Count, Method::OfMultimaps},
    {"values", Action::FirstValue, Method::OfMultimaps},
    {"slot", Action::Slot, Method::OfAll},
    {"reset", Action::Reset, Method::OfAll, false, true},
};

} // namespace

Type Checker::resultOf(MapOperation::Kind action, MapType map) {
  Type flag = types.boolean(), key = types.numeric(map.key), value = types.numeric(map.value);
  switch (action) {
  case Action::Insert:
  case Action::Contains:
  case Action::Erase:
    return flag;
  case Action::TryInsert:
    return types.tuple({flag, flag});
  case Action::GetOrInsert:
  case Action::Get:
    return value;
  case Action::Find:
    return types.tuple({value, flag});
  case Action::Count:
  case Action::Slots:
    return indexType();
  case Action::FirstValue:
    return types.numeric(ScalarKind::I64);
  case Action::NextValue:
    return types.tuple({value, types.numeric(ScalarKind::I64)});
  case Action::Slot:
    return map.hasValues() ? types.tuple({key, value, flag}) : types.tuple({key, flag});
  default:
    return types.nothing();
  }
}

const Expr *Checker::makeMapOperation(SourceLoc loc, MapOperation node, Operands operands) {
  Type result = resultOf(node.kind, *operands.front()->type->map);
  return make(loc, result, std::move(node), std::move(operands));
}

const Expr *Checker::callMapMethod(const Expr *base, const syntax::Expr &written, CallSyntax call) {
  MapType map = *base->type->map;
  std::vector<llvm::StringRef> offered;
  for (const Method &row : methods)
    if (row.families & (1U << static_cast<unsigned>(map.kind)))
      offered.push_back(row.name);
  const Method *method = llvm::find_if(methods, [&](const Method &row) { return row.name == call.name; });
  if (!llvm::is_contained(offered, call.name))
    return report(call.loc, Suggesting(diag::NoMethod, closestName(call.name, offered)), base->type, call.name);
  if (method->action == Action::FirstValue && context->loopSource != &written)
    return report(call.loc, diag::MisplacedValues);
  const syntax::Expr &baseSyntax = *written.as<syntax::Call>()->callee->as<syntax::Member>()->base;
  MapOperation node{method->action, spellSource(baseSyntax, /*substitutesConstants=*/false)};
  if (method->writes && !base->type->isMutable)
    return report(base->loc, diag::ReadOnlyArray, node.baseName);

  bool merges = method->action == Action::Merge, takesValue = method->takesValue && map.hasValues();
  unsigned count = 1U + takesValue + merges;
  if (!checkPositional(call) || !checkArgumentCount(*this, call, call.arguments.size(), count, count))
    return invalid();
  const Expr *first = check(call.arguments[0].value);
  bool takesSlot = method->action == Action::Slot || method->action == Action::Reset;
  Operands operands{base, takesSlot ? asInteger(first, indexType()->scalar) : coerce(first, types.numeric(map.key))};
  Type value = types.numeric(map.value);
  if (takesValue)
    operands.push_back(coerce(check(call.arguments[1].value), value));
  if (merges) {
    std::array arguments{call.arguments[1], call.arguments[1]};
    ElementBuilder combine = findElementFunction(*call.arguments[2].value, call.name, arguments);
    node.stored = temporary(call.loc, value);
    node.given = temporary(call.loc, value);
    node.merged = combine ? combine({reference(node.stored), reference(node.given)}) : invalid();
    noteElementCall(node.merged);
    node.merged = coerce(node.merged, value);
    if (node.merged->type->isError())
      return invalid();
  }
  return makeMapOperation(written.loc(), std::move(node), std::move(operands));
}

const Expr *Checker::subscriptMap(const Expr *base, const syntax::Expr &written) {
  const syntax::Index &index = *written.as<syntax::Index>();
  SourceLoc loc = index.base->loc();
  if (base->type->map->kind != MapType::Kind::Map)
    return report(loc, diag::NotIndexable, base->type);
  std::string name = spellSource(*index.base, /*substitutesConstants=*/false);
  if (context->assignmentTarget != &written || index.selectors.size() != 1 || index.selectors.front().isRange)
    return report(loc, diag::MisusedMapEntry, name);
  if (!base->type->isMutable)
    return report(loc, diag::ReadOnlyArray, name);
  const Expr *key = coerce(check(index.selectors.front().begin), types.numeric(base->type->map->key));
  return makeMapOperation(loc, {Action::Assign, name}, {base, key});
}

const Expr *Checker::assignToMap(const syntax::Assignment &assignment, const Expr *entry, const Expr *value) {
  using enum syntax::TokenKind;
  MapOperation node = *entry->as<MapOperation>();
  if (assignment.op && assignment.op != Plus && assignment.op != Minus)
    return report(assignment.opLoc, diag::MisusedMapEntry, node.baseName);
  node.kind = assignment.op ? Action::Add : Action::Assign;
  value = coerce(value, types.numeric(entry->operands.front()->type->map->value));
  if (assignment.op == Minus)
    value = make(value->loc, value->type, Operation{Op::Negate}, {value});
  return makeMapOperation(entry->loc, std::move(node), {entry->operands[0], entry->operands[1], value});
}

/// Becomes `var cursor = first; while cursor != 0 { let (v, next) = map.next(cursor); cursor = next; … }`.
void Checker::checkLoopOverValues(const syntax::For &loop, const Expr *first, SourceLoc loc, Block &block) {
  const Expr *map = evaluateOnce(first->operands.front(), block);
  const std::string &name = first->as<MapOperation>()->baseName;
  const Variable *cursor = declare(Variable::Kind::Var, {"", loc}, first->type), *next = temporary(loc, first->type);
  append(block, loc, Declare{{cursor}, make(first->loc, first->type, first->node, {map, first->operands.back()})});

  auto scope = context->scope.open();
  const Variable *value = declare(Variable::Kind::Counter, loop.range.name, types.numeric(map->type->map->value));
  Block advance;
  append(advance, loc,
         Declare{{value, next}, makeMapOperation(first->loc, {Action::NextValue, name}, {map, reference(cursor)})});
  append(advance, loc, Assign{reference(cursor), std::nullopt, reference(next)});

  While node;
  node.condition = make(loc, types.boolean(), Operation{Op::NotEqual}, {reference(cursor), zero(loc, cursor->type)});
  Flow flow = checkLoopBody(node, loop.body);
  node.body.statements.insert(node.body.statements.begin(), advance.statements.begin(), advance.statements.end());
  node.carried.push_back(cursor);
  append(block, loc, std::move(node), flow);
}

} // namespace kernelc::sema
