#include "Checker.h"
#include "kernelc/Sema/Sema.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {

static constexpr llvm::StringLiteral builtinsSource =
#include "Builtins.kc.inc"
    ;

std::unique_ptr<Module> check(const syntax::Program &program, const HeaderItems &headers,
                              DiagnosticEngine &diagnostics) {
  const SourceFile &builtinsFile = diagnostics.sources().add(builtinsFileName.str(), builtinsSource);
  std::unique_ptr<syntax::Tree> builtins = syntax::parseFile(builtinsFile, diagnostics);
  auto module = std::make_unique<Module>();
  Checker(*module, diagnostics).checkProgram(program, headers, *builtins);
  checkCallGraph(*module, diagnostics);
  return diagnostics.hasErrors() ? nullptr : std::move(module);
}

void Checker::checkProgram(const syntax::Program &program, const HeaderItems &imported, const syntax::Tree &builtins) {
  declareItems(program);
  size_t userCount = entities.size();
  for (const syntax::Item &item : builtins.items)
    builtinEntities[item.name.text] = &entities.emplace_back(Entity{.item = &item, .isBuiltin = true});
  applyOverrides(program);
  declareImports(imported);

  auto userItems = llvm::make_range(entities.begin(), entities.begin() + static_cast<ptrdiff_t>(userCount));
  for (Entity &entity : userItems) {
    if (entity.item->as<syntax::Kernel>())
      checkKernel(entity);
    else
      resolve(entity, entity.item->name.loc);
    checkQueuedBodies();
  }
  // The callers of a function decide the type of its extents, so those with none are checked last.
  for (Entity &entity : userItems) {
    const auto *definition = entity.item->as<syntax::Function>();
    if (definition && definition->generics.empty() && entity.instanceCount == 0)
      instantiate(entity, {}, entity.item->name.loc);
    checkQueuedBodies();
  }
}

void Checker::enter(Context *next) {
  context = next;
  function = next ? next->function : nullptr;
  origin = next ? &next->origin : nullptr;
}

void Checker::declareItems(const syntax::Program &program) {
  std::vector<const syntax::Item *> adjoints;
  for (const std::unique_ptr<syntax::Tree> &tree : program.trees) {
    for (const syntax::Item &item : tree->items) {
      if (item.as<syntax::Function>() && item.as<syntax::Function>()->kind == syntax::Function::Kind::Adjoint) {
        adjoints.push_back(&item);
        continue;
      }
      bool isKernel = item.as<syntax::Kernel>();
      if (isKernel && tree != program.trees.front())
        continue;
      llvm::StringRef name = item.name.text;
      if (const Entity *other = userEntities.contains(name) ? userEntities[name] : kernelEntities.lookup(name)) {
        report(item.name.loc, diag::Redefinition, name);
        diagnostics.emit(other->item->name.loc, diag::FirstDefinition);
        continue;
      }
      (isKernel ? kernelEntities : userEntities)[name] = &entities.emplace_back(Entity{.item = &item});
    }
  }
  for (const syntax::Item *adjoint : adjoints)
    attachAdjoint(*adjoint);
}

void Checker::applyOverrides(const syntax::Program &program) {
  std::vector<llvm::StringRef> overridable;
  for (const auto &[name, entity] : userEntities)
    if (entity->item->as<syntax::Const>() || entity->item->as<syntax::Alias>())
      overridable.push_back(name);
  for (const syntax::Override &override : program.overrides) {
    Entity *entity = userEntities.lookup(override.name.text);
    const syntax::Item *item = entity ? entity->item : nullptr;
    if (item && (item->as<syntax::Const>() || item->as<syntax::Alias>() || item->as<syntax::Broken>()))
      entity->override = override.value;
    else
      report(override.name.loc, Suggesting(diag::UnknownOverride, closestName(override.name.text, overridable)),
             override.name.text);
  }
}

Entity *Checker::findEntity(llvm::StringRef name) {
  bool inBuiltin = context->entity->isBuiltin;
  if (Entity *entity = inBuiltin ? nullptr : userEntities.lookup(name))
    return entity;
  // The user reaches built-in functions only through their table, which checks the arguments.
  Entity *builtin = builtinEntities.lookup(name);
  return builtin && (inBuiltin || builtin->item->as<syntax::Const>()) ? builtin : nullptr;
}

const GenericArgument *Checker::findGeneric(llvm::StringRef name) const {
  auto found = context->generics.find(name);
  return found == context->generics.end() ? nullptr : &found->second;
}

bool Checker::resolve(Entity &entity, SourceLoc usedAt) {
  const syntax::Item &item = *entity.item;
  if (entity.progress == Progress::Checked)
    return true;
  if (entity.progress == Progress::Checking) {
    report(usedAt, diag::CyclicDefinition, item.name.text);
    return false;
  }
  if (depth > limits::definitionDepth) {
    report(usedAt, diag::DefinitionsTooDeep, limits::definitionDepth);
    return false;
  }

  entity.progress = Progress::Checking;
  Context own;
  own.entity = &entity;
  Entered entered(*this, own);
  if (entity.imported)
    resolveImport(entity, usedAt);
  else if (const auto *definition = item.as<syntax::Const>())
    entity.value = checkConst(entity, *definition);
  else if (const auto *global = item.as<syntax::Global>())
    entity.value = checkGlobal(item, *global);
  else if (const auto *alias = item.as<syntax::Alias>())
    entity.type = resolveType(entity.override ? *entity.override : *alias->type);
  else if (const auto *fields = item.as<syntax::Struct>())
    entity.type = checkStruct(item, *fields);
  entity.progress = Progress::Checked;
  return true;
}

const Expr *Checker::checkConst(const Entity &entity, const syntax::Const &definition) {
  const syntax::Expr &source = entity.override ? *entity.override : *definition.value;
  Type type = definition.type ? resolveType(*definition.type) : nullptr;
  if (source.as<syntax::List>())
    return checkTable(*entity.item, checkList(source, type, /*isMutable=*/false));

  const Expr *value = type ? coerce(check(&source), type) : check(&source);
  if (value->as<Literal>() || (value->as<StorageRef>() && !value->type->isMutable))
    return value;
  if (value->type->isLiteral()) {
    Type widest = types.numeric(value->type->holdsFloats() ? ScalarKind::F64 : ScalarKind::I64);
    return requireConstant(coerce(value, widest)) ? value : invalid();
  }
  value = settle(value);
  std::optional<Scalars> scalars = requireConstant(value);
  return scalars ? make(value->loc, value->type, Constant{std::move(*scalars)}) : invalid();
}

const Expr *Checker::checkTable(const syntax::Item &item, const Expr *list) {
  std::optional<Scalars> contents = requireConstant(list);
  if (!contents)
    return invalid();
  const Storage &table =
      module.storages.emplace_back(Storage{item.name.text, item.doc, item.name.loc, list->type, std::move(*contents)});
  return make(table.loc, table.type, StorageRef{&table});
}

const Expr *Checker::checkGlobal(const syntax::Item &item, const syntax::Global &definition) {
  SourceLoc loc = item.name.loc;
  const syntax::Index *index = arraySyntax(*definition.type);
  Type base = index ? resolveType(*index->base) : types.nothing();
  Type written = base->isError() ? base
                 : base->map     ? resolveGlobalMapType(base, *index)
                                 : resolveType(*definition.type);
  if (written->map && !index)
    return report(definition.type->loc(), diag::MapNeedsSize, written);
  if (written->isTuple() || written->isTile())
    return report(definition.type->loc(), diag::NotStorable, "a global", written);
  if (written->isError() ||
      (written->isArray() && !written->map && requireFixedShape(definition.type->loc(), written)->isError()))
    return invalid();

  Type type = written->isArray() ? types.arrayLike(written, written->shape, /*isMutable=*/true)
                                 : types.array(written, {}, /*isMutable=*/true);
  if (globalBytes + type->arrayBytes() > limits::globalBytes)
    return report(loc, diag::GlobalsTooLarge, limits::globalBytes >> 30);
  globalBytes += type->arrayBytes();
  const Storage &global = module.storages.emplace_back(Storage{item.name.text, item.doc, loc, type, {}});
  const Expr *array = make(loc, type, StorageRef{&global});
  // A plain value is the one element of an array of rank 0.
  return written->isArray() ? array : make(loc, written, Subscript{{}, item.name.text.str()}, {array});
}

Type Checker::checkStruct(const syntax::Item &item, const syntax::Struct &definition) {
  checkUnique(llvm::map_to_vector(definition.fields, [](const syntax::TypedName &field) { return field.name; }));
  std::vector<Member> fields;
  for (const syntax::TypedName &field : definition.fields)
    fields.push_back({field.name.text, field.doc, resolveFieldType(*field.type)});
  if (!checkAggregateSize(item.name.loc, llvm::map_to_vector(fields, [](const Member &field) { return field.type; })) ||
      isOverBudget())
    return types.error();
  return types.addStruct(item.name.text, item.doc, item.name.loc, std::move(fields));
}

Type Checker::resolveFieldType(const syntax::Expr &syntax) {
  Type type = resolveType(syntax);
  if (type->isStorable() || type->isError())
    return type;
  // As in C, `f32[3]` is three floats in place, which is to say a vector.
  if (type->isPlainArray() && type->element->isNumeric() && !type->isMutable && type->rank() > 0) {
    Shape shape = type->shape;
    shape.append(type->element->shape);
    if (shape.size() <= 2 && !llvm::is_contained(shape, dynamicExtent))
      return numericType(syntax.loc(), type->element->scalar, shape);
  }
  return report(syntax.loc(), diag::NotStorable, "a field", type)->type;
}

void Checker::checkUnique(llvm::ArrayRef<syntax::Identifier> names) {
  llvm::DenseSet<llvm::StringRef> seen;
  for (const syntax::Identifier &name : names)
    if (!name.text.empty() && !seen.insert(name.text).second)
      report(name.loc, diag::Redefinition, name.text);
}

} // namespace kernelc::sema
