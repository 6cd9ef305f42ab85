// The messages for a name that nothing declares, with what the user may have meant.

#include "Builtins.h"
#include "Checker.h"
#include "kernelc/Interface/HeaderItems.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace kernelc::sema {

static constexpr llvm::StringLiteral builtinTypeNames =
    "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 vec mat tile hashmap hashset multimap texture surface "
    "vec2 vec3 vec4 vec2d vec3d vec4d vec2i vec3i vec4i mat2 mat3 mat4 mat2d mat3d mat4d mat2i mat3i mat4i";

/// For those who come from C, CUDA or NumPy.
static llvm::StringRef typeKnownElsewhereAs(llvm::StringRef name) {
  return llvm::StringSwitch<llvm::StringRef>(name)
      .Cases({"float", "float32"}, "f32")
      .Cases({"double", "float64"}, "f64")
      .Cases({"half", "float16"}, "f16")
      .Cases({"int", "int32", "int32_t"}, "i32")
      .Cases({"long", "int64", "int64_t"}, "i64")
      .Cases({"unsigned", "uint", "uint32", "uint32_t"}, "u32")
      .Cases({"size_t", "uint64", "uint64_t"}, "u64")
      .Cases({"uint8", "uint8_t"}, "u8")
      .Case("float2", "vec2")
      .Case("float3", "vec3")
      .Case("float4", "vec4")
      .Default("");
}

llvm::StringRef Checker::guessName(llvm::StringRef name, bool mustBeType) {
  if (llvm::StringRef type = typeKnownElsewhereAs(name); !type.empty())
    return type;
  std::vector<llvm::StringRef> types, variables, others;
  llvm::append_range(types, llvm::split(builtinTypeNames, ' '));
  for (const auto &[generic, argument] : context->generics)
    (argument.type ? types : variables).push_back(generic);
  for (const auto &[own, entity] : userEntities)
    (entity->item->as<syntax::Alias>() || entity->item->as<syntax::Struct>() ? types : others).push_back(own);
  if (mustBeType)
    return closestName(name, types);

  llvm::append_range(variables, context->scope.names());
  if (llvm::StringRef variable = closestName(name, variables); !variable.empty())
    return variable;
  for (const auto &[builtin, entity] : builtinEntities)
    if (entity->item->as<syntax::Const>())
      others.push_back(builtin);
  llvm::append_range(others, types);
  llvm::append_range(others, llvm::make_first_range(headers->byName));
  llvm::append_range(others, builtinFunctionNames());
  return closestName(name, others);
}

const Expr *Checker::reportUndeclared(llvm::StringRef name, SourceLoc loc, bool mustBeType) {
  if (shouldStop() || reportNotImported(name, loc))
    return invalid();
  // Each instance of a generic function meets the same mistake.
  auto [guess, isNew] = guesses.try_emplace(name.data());
  if (isNew)
    guess->second = guessName(name, mustBeType);
  return report(loc, Suggesting(mustBeType ? diag::UnknownType : diag::UnknownName, guess->second), name);
}

} // namespace kernelc::sema
