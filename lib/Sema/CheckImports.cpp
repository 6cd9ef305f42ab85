// The types and constants of C headers. Each is checked when it is first named, so those that are not cost nothing.

#include "Checker.h"
#include "Literals.h"
#include "kernelc/Interface/HeaderItems.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {

void Checker::declareImports(const HeaderItems &imported) {
  headers = &imported;
  for (const auto &[name, item] : imported.byName) {
    if (std::holds_alternative<ImportObstacle>(item.meaning))
      continue;
    const auto *type = std::get_if<ValueType>(&item.meaning);
    if (const Entity *own = userEntities.contains(name) ? userEntities[name] : kernelEntities.lookup(name)) {
      // A header's names for numeric types, such as `real`, are too common to be refused.
      if (!type || type->structIndex) {
        report(own->item->name.loc, diag::Redefinition, name);
        diagnostics.emit(item.loc, diag::FirstDefinition);
      }
      continue;
    }
    syntax::Item &declared = importedItems.emplace_back(syntax::Item{{name, item.loc}, "", syntax::Const{}});
    if (type)
      declared.node = syntax::Alias{};
    userEntities[name] = &importedEntities.emplace_back(Entity{.item = &declared, .imported = &item});
  }
}

void Checker::resolveImport(Entity &entity, SourceLoc usedAt) {
  const HeaderItem::Meaning &meaning = entity.imported->meaning;
  if (const auto *type = std::get_if<ValueType>(&meaning)) {
    entity.type = importedType(*type, usedAt);
  } else if (const auto *integer = std::get_if<llvm::APSInt>(&meaning)) {
    Literal value;
    value.integer = integer->extend(Literal::integerBits);
    entity.value = literal(usedAt, std::move(value));
  } else if (const auto *real = std::get_if<double>(&meaning)) {
    entity.value = literal(usedAt, floatLiteral(*real));
  } else {
    entity.value = boolean(usedAt, std::get<bool>(meaning));
  }
}

Type Checker::importedType(const ValueType &type, SourceLoc usedAt) {
  if (!type.structIndex)
    return numericType(usedAt, type.scalar, type.shape);
  if (Type known = importedStructs.lookup(*type.structIndex))
    return known;
  const HeaderStruct &structure = headers->structs[*type.structIndex];
  std::vector<Member> fields;
  for (const FieldInterface &field : structure.fields)
    fields.push_back({field.name, "", importedType(field.type, usedAt)});
  bool fits = checkAggregateSize(usedAt, llvm::map_to_vector(fields, [](const Member &field) { return field.type; }));
  Type result = fits ? types.addLaidOutStruct(structure, structure.loc, std::move(fields)) : types.error();
  return importedStructs[*type.structIndex] = result;
}

bool Checker::reportNotImported(llvm::StringRef name, SourceLoc loc) {
  auto found = headers->byName.find(std::string_view(name));
  const auto *obstacle = found == headers->byName.end() ? nullptr : std::get_if<ImportObstacle>(&found->second.meaning);
  if (!obstacle)
    return false;
  report(loc, diag::CannotImport, name, obstacle->text);
  diagnostics.emit(obstacle->loc, diag::DeclaredInHeader);
  return true;
}

} // namespace kernelc::sema
