#include "HeaderDeclarations.h"

#include "kernelc/Interface/Types.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/Path.h"

namespace kernelc {

SourceLoc toSourceLoc(clang::SourceLocation loc, const clang::SourceManager &from, SourceManager &sources) {
  auto [id, offset] = from.getDecomposedLoc(from.getFileLoc(loc));
  clang::OptionalFileEntryRef entry = id == from.getMainFileID() ? std::nullopt : from.getFileEntryRefForID(id);
  if (!entry)
    return {};
  llvm::StringRef name = llvm::sys::path::remove_leading_dotslash(entry->getName()), text = from.getBufferData(id);
  const SourceFile *file = sources.find(name) ? sources.find(name) : &sources.add(name.str(), text);

  // Offsets differ, since a `SourceFile` has no byte-order mark and no carriage returns.
  unsigned number = from.getLineNumber(id, offset);
  llvm::StringRef before = text.take_front(offset).take_back(from.getColumnNumber(id, offset) - 1);
  before.consume_front("\xEF\xBB\xBF");
  llvm::StringRef line = file->line(number);
  size_t start = line.data() ? line.data() - file->text().data() : file->text().size();
  return {file, static_cast<uint32_t>(start + std::min(before.size(), line.size()))};
}

std::optional<unsigned> importOf(clang::SourceLocation loc, const clang::SourceManager &sources) {
  for (loc = sources.getFileLoc(loc); loc.isValid(); loc = sources.getIncludeLoc(sources.getFileID(loc)))
    if (sources.isWrittenInMainFile(loc))
      return sources.getSpellingLineNumber(loc) - 1;
  return std::nullopt;
}

std::optional<HeaderItem::Meaning> numberIn(const clang::VarDecl &constant) {
  const clang::Expr *value = constant.getInit();
  if (!value || constant.isInvalidDecl() || value->containsErrors())
    return std::nullopt;
  // A list of numbers is an expression too, whose value is the last of them.
  const auto *binary = dyn_cast<clang::BinaryOperator>(value->IgnoreParenImpCasts());
  clang::Expr::EvalResult result;
  if ((binary && binary->isCommaOp()) || !value->EvaluateAsRValue(result, constant.getASTContext()))
    return std::nullopt;
  if (result.Val.isFloat()) {
    llvm::APFloat real = result.Val.getFloat();
    bool losesInfo = false;
    real.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &losesInfo);
    return real.convertToDouble();
  }
  if (!result.Val.isInt() || result.Val.getInt().getBitWidth() > 64)
    return std::nullopt;
  if (constant.getType()->isBooleanType())
    return result.Val.getInt().getBoolValue();
  return result.Val.getInt();
}

namespace {

using Meaning = HeaderItem::Meaning;

class Converter {
public:
  Converter(clang::ASTContext &context, const HeaderRequest &request, SourceManager &sources, HeaderItems &items)
      : context(context), request(request), sources(sources), items(items) {}

  void run() {
    const clang::TranslationUnitDecl &unit = *context.getTranslationUnitDecl();
    for (const auto *alias : declarationsIn<clang::TypedefNameDecl>(unit)) {
      items.takenInC.insert(alias->getName());
      if (const clang::RecordDecl *record = alias->getUnderlyingType()->getAsRecordDecl())
        typedefs[record->getCanonicalDecl()].push_back(alias->getName());
    }
    collect(unit);
    // C keeps tags apart from other names. Here the others win.
    llvm::stable_sort(named,
                      [](const auto *a, const auto *b) { return isa<clang::TagDecl>(a) < isa<clang::TagDecl>(b); });
    for (const clang::NamedDecl *decl : named) {
      std::string name = decl->getName().str();
      if (!items.byName.contains(name))
        items.byName[name] = {locOf(*decl), convert(*decl)};
    }
  }

private:
  void collect(const clang::DeclContext &scope) {
    for (const auto *decl : declarationsIn<clang::NamedDecl>(scope)) {
      if (decl->isImplicit() || context.getSourceManager().isInSystemHeader(decl->getLocation()))
        continue;
      if (decl->getIdentifier() && !isa<clang::FieldDecl>(decl))
        named.push_back(decl);
      if (const auto *tag = dyn_cast<clang::TagDecl>(decl))
        collect(*tag);
    }
  }

  SourceLoc locOf(const clang::Decl &decl) const {
    return toSourceLoc(decl.getLocation(), context.getSourceManager(), sources);
  }

  ImportObstacle refuse(const clang::NamedDecl &decl, const llvm::Twine &reason) const {
    std::string subject = decl.getIdentifier() ? "'" + decl.getName().str() + "' " : "a member with no name ";
    return {subject + reason.str(), locOf(decl)};
  }

  Meaning convert(const clang::NamedDecl &decl) {
    if (const auto *enumerator = dyn_cast<clang::EnumConstantDecl>(&decl))
      return enumerator->getInitVal().getBitWidth() <= 64 ? Meaning(enumerator->getInitVal())
                                                          : refuse(decl, "has more than 64 bits");
    if (const auto *tag = dyn_cast<clang::TagDecl>(&decl))
      return convertType(context.getCanonicalTagType(tag), decl);
    if (const auto *alias = dyn_cast<clang::TypedefNameDecl>(&decl))
      return convertType(alias->getUnderlyingType(), decl);
    const auto *variable = dyn_cast<clang::VarDecl>(&decl);
    if (!variable)
      return refuse(decl, "is a function; call it from a 'native fn'");
    std::optional<Meaning> number = variable->getType().isConstQualified() ? numberIn(*variable) : std::nullopt;
    return number ? *number : refuse(decl, "is a variable, and no constant number");
  }

  std::optional<ScalarKind> scalarKindOf(clang::QualType type) const {
    using enum ScalarKind;
    if (const clang::EnumDecl *enumeration = type->getAsEnumDecl())
      return enumeration->isComplete() ? scalarKindOf(enumeration->getIntegerType()) : std::nullopt;
    if (type->isPointerType())
      return U64;
    const auto *builtin = type->getAs<clang::BuiltinType>();
    if (!builtin)
      return std::nullopt;
    switch (builtin->getKind()) {
    case clang::BuiltinType::Bool:
      return Bool;
    case clang::BuiltinType::Float16:
      return F16;
    case clang::BuiltinType::BFloat16:
      return BF16;
    case clang::BuiltinType::Float:
      return F32;
    case clang::BuiltinType::Double:
      return F64;
    default:
      if (!builtin->isInteger() || context.getTypeSize(type) > 64)
        return std::nullopt;
      constexpr ScalarKind integers[2][4] = {{U8, U16, U32, U64}, {I8, I16, I32, I64}};
      return integers[builtin->isSignedInteger()][llvm::Log2_64(context.getTypeSize(type) / 8)];
    }
  }

  /// `owner` is what has, or names, this type.
  Meaning convertType(clang::QualType type, const clang::NamedDecl &owner) {
    if (type->isUnionType())
      return refuse(owner, "is a union");
    if (const clang::RecordDecl *record = type->getAsRecordDecl()) {
      if (!record->getDefinition())
        return refuse(owner, "is declared, but its fields are not");
      if (!converted.contains(record->getDefinition()))
        converted.emplace(record->getDefinition(), convertStruct(*record->getDefinition(), owner));
      return converted.at(record->getDefinition());
    }
    ValueType result;
    clang::QualType element = type;
    for (; const auto *array = context.getAsConstantArrayType(element); element = array->getElementType())
      result.shape.push_back(static_cast<int64_t>(array->getZExtSize()));
    if (element->isRecordType())
      return refuse(owner, "is an array of structs");
    if (element->isArrayType() || llvm::is_contained(result.shape, 0))
      return refuse(owner, "is an array with no length");
    if (result.shape.size() > 2)
      return refuse(owner, "is an array of more than two axes");
    std::optional<ScalarKind> scalar = scalarKindOf(element);
    if (!scalar)
      return refuse(owner, "has the type '" + type.getCanonicalType().getAsString() + "'");
    result.scalar = *scalar;
    return result;
  }

  Meaning convertStruct(const clang::RecordDecl &record, const clang::NamedDecl &owner) {
    const clang::ASTRecordLayout &layout = context.getASTRecordLayout(&record);
    HeaderStruct result;
    result.size = layout.getSize().getQuantity();
    result.alignment = layout.getAlignment().getQuantity();
    for (const clang::FieldDecl *field : record.fields()) {
      if (field->isBitField())
        return refuse(*field, "is a bit field");
      if (field->isAnonymousStructOrUnion())
        return refuse(*field, field->getType()->isUnionType() ? "is a union" : "is a struct");
      Meaning meaning = convertType(field->getType(), *field);
      const auto *type = std::get_if<ValueType>(&meaning);
      if (!type)
        return meaning;
      // A GPU cannot load a misaligned scalar, in the first element of an array or in any other.
      int64_t offset = static_cast<int64_t>(layout.getFieldOffset(field->getFieldIndex()) / 8);
      int64_t alignment = type->structIndex ? items.structs[*type->structIndex].alignment : scalarSize(type->scalar);
      if (offset % alignment != 0 || result.size % alignment != 0)
        return refuse(*field, "is misaligned, since its struct is packed");
      result.alignment = std::max(result.alignment, alignment);
      result.fields.push_back({field->getName().str(), "", *type, offset});
    }

    llvm::ArrayRef<llvm::StringRef> aliases = typedefs[record.getCanonicalDecl()];
    result.name = chooseName(record, aliases, owner);
    result.loc = locOf(record);
    result.cType = record.getIdentifier() ? "struct " + record.getName().str()
                   : aliases.empty()      ? ""
                                          : aliases[0].str();
    result.isNested = isa<clang::RecordDecl>(record.getLexicalDeclContext());
    result.header = importOf(record.getLocation(), context.getSourceManager()).value_or(0);
    items.structs.push_back(std::move(result));
    return ValueType{.structIndex = items.structs.size() - 1, .shape = {}};
  }

  /// Of a struct's tag and typedefs, the one that the program uses.
  std::string chooseName(const clang::RecordDecl &record, llvm::ArrayRef<llvm::StringRef> aliases,
                         const clang::NamedDecl &owner) {
    llvm::SmallVector<llvm::StringRef> names(aliases);
    if (record.getIdentifier())
      names.push_back(record.getName());
    auto used = llvm::find_if(names, [&](llvm::StringRef name) { return request.mentioned.contains(name); });
    std::string name = (used != names.end() ? *used : names.empty() ? owner.getName() : names.front()).str();
    while (request.declared.contains(name) || !structNames.insert(name).second)
      name += '_';
    return name;
  }

  clang::ASTContext &context;
  const HeaderRequest &request;
  SourceManager &sources;
  HeaderItems &items;
  std::vector<const clang::NamedDecl *> named;
  std::map<const clang::Decl *, llvm::SmallVector<llvm::StringRef, 1>> typedefs;
  std::map<const clang::RecordDecl *, Meaning> converted;
  llvm::StringSet<> structNames;
};

} // namespace

void addDeclarations(clang::ASTContext &context, const HeaderRequest &request, SourceManager &sources,
                     HeaderItems &items) {
  Converter(context, request, sources, items).run();
}

} // namespace kernelc
