// Textures and surfaces: their types and their methods. Their texels are indexed like an array's elements.

#include "Builtins.h"

namespace kernelc::sema {

static bool isTexel(Type type) {
  bool hasChannels = type->isScalar() || (type->isVector() && llvm::is_contained({2, 4}, type->shape.front()));
  return hasChannels && !llvm::is_contained({ScalarKind::Bool, ScalarKind::BF16}, type->scalar) &&
         bitWidth(type->scalar) <= 32;
}

/// Returns a name for the options of which only one can be given, or nothing if this is no option.
static llvm::StringRef applyOption(llvm::StringRef option, TextureType &texture) {
  const auto *mode = llvm::find(TextureType::addressModeNames, std::string_view(option));
  if (mode != std::end(TextureType::addressModeNames)) {
    texture.addressMode = static_cast<TextureType::AddressMode>(mode - std::begin(TextureType::addressModeNames));
    return "address mode";
  }
  texture.isNearest |= option == "nearest";
  texture.isNormalized |= option == "normalized";
  texture.isPrecise |= option == "precise";
  if (option == "linear" || option == "nearest")
    return "filter";
  return option == "normalized" || option == "precise" ? option : "";
}

Type Checker::resolveTextureType(const syntax::Name &name, SourceLoc loc) {
  TextureType texture{.isSurface = name.text == "surface"};
  if (name.arguments.empty() || (texture.isSurface && name.arguments.size() > 1))
    return report(loc, diag::GenericCount, name.text, 1, std::ssize(name.arguments))->type;
  Type texel = resolveType(*name.arguments.front());
  if (!isTexel(texel))
    return texel->isError() ? texel : report(name.arguments.front()->loc(), diag::BadTexel, texel)->type;
  llvm::StringMap<llvm::StringRef> given;
  for (const syntax::Expr *option : llvm::drop_begin(name.arguments)) {
    llvm::StringRef group = applyOption(option->bareName(), texture);
    if (group.empty())
      return report(option->loc(), diag::UnknownTextureOption)->type;
    if (auto [earlier, isNew] = given.try_emplace(group, option->bareName()); !isNew)
      return report(option->loc(), diag::ConflictingOptions, option->bareName(), earlier->second)->type;
  }
  return types.texture(texture, texel);
}

bool Checker::checkNotSurface(const Expr &array, Use use) {
  if (array.type->texture)
    report(use.loc, diag::UpdatesSurface, use.name);
  return !array.type->texture;
}

const Expr *Checker::callTextureMethod(const Expr *base, SourceLoc loc, CallSyntax call) {
  Type type = base->type;
  if (llvm::StringRef method = type->texture->isSurface ? "write" : "sample"; call.name != method)
    return report(call.loc, Suggesting(diag::NoMethod, closestName(call.name, method)), type, call.name);
  unsigned count = type->texture->isSurface ? type->rank() + 1 : 1;
  if (!checkPositional(call) || !checkArgumentCount(*this, call, call.arguments.size(), count, count))
    return invalid();
  Operands operands = checkArguments(call).values;
  operands.insert(operands.begin(), base);

  if (type->texture->isSurface) {
    for (const Expr *&index : llvm::drop_begin(llvm::drop_end(operands)))
      index = asInteger(index, indexType()->scalar);
    operands.back() = coerce(operands.back(), type->element);
    return make(loc, types.nothing(), SurfaceWrite{}, std::move(operands));
  }
  if (type->element->holdsIntegers() && bitWidth(type->element->scalar) == 32)
    return report(call.loc, diag::CannotSample, type);
  Shape axes = type->rank() > 1 ? Shape{type->rank()} : Shape();
  operands.back() = coerce(operands.back(), types.numeric(ScalarKind::F32, axes));
  return make(loc, types.numeric(ScalarKind::F32, type->element->shape), Sample{}, std::move(operands));
}

} // namespace kernelc::sema
