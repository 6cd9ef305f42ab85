#include "kernelc/Sema/Sema.h"

#include "llvm/ADT/DenseMap.h"

namespace kernelc::sema {
namespace {

SourcePosition positionOf(SourceLoc loc) {
  auto [line, column] = loc.file->position(loc.offset);
  return {loc.file->name().str(), line, column};
}

ParameterInterface::Kind kindOf(Type type) {
  using enum ParameterInterface::Kind;
  if (type->texture)
    return type->texture->isSurface ? Surface : Texture;
  return type->map ? Map : type->isArray() ? Array : Value;
}

class Describer {
public:
  ModuleInterface run(const Module &module) {
    ModuleInterface result;
    for (Type type : module.types.structs())
      result.structs.push_back(describeStruct(type));
    for (const Storage &storage : module.storages)
      if (storage.type->isMutable)
        result.globals.push_back(describeGlobal(storage));
    for (const Kernel &kernel : module.kernels) {
      KernelInterface primal = describeKernel(kernel);
      result.kernels.push_back(primal);
      if (kernel.grad) {
        KernelInterface record = describeRecord(primal, *kernel.grad);
        result.kernels.push_back(record);
        result.kernels.push_back(describeDerivative(std::move(record), *kernel.grad));
      }
      if (kernel.jvp) {
        primal.primal = primal.name;
        result.kernels.push_back(describeDerivative(std::move(primal), *kernel.jvp));
      }
    }
    return result;
  }

private:
  ValueType describeType(Type type) const {
    ValueType result;
    if (type->isStruct()) {
      result.structIndex = structIndices.lookup(type);
    } else {
      result.scalar = type->scalar;
      result.shape.assign(type->shape.begin(), type->shape.end());
    }
    return result;
  }

  StructInterface describeStruct(Type type) {
    structIndices.try_emplace(type, structIndices.size());
    StructInterface result{type->name.str(), type->doc.str(), positionOf(type->loc), {}, type->size, type->alignment};
    for (const Member &field : type->members)
      result.fields.push_back({field.name.str(), field.doc.str(), describeType(field.type), field.byteOffset});
    return result;
  }

  GlobalInterface describeGlobal(const Storage &global) const {
    return {global.name.str(),
            global.doc.str(),
            positionOf(global.loc),
            describeType(global.type->element),
            llvm::ArrayRef(global.type->shape).vec(),
            global.type->arrayBytes(),
            global.type->map};
  }

  ExtentInterface describeExtent(const Parameter::Extent &extent) const {
    using Kind = ExtentInterface::Kind;
    const Variable *name = extent.binds;
    if (extent.value && extent.value->as<VariableRef>())
      name = extent.value->as<VariableRef>()->variable;
    Kind kind = extent.binds ? Kind::Binds : extent.value ? Kind::Fixed : Kind::Any;
    return {kind, extent.text, binders.lookup(name).str()};
  }

  ParameterInterface describeParameter(llvm::StringRef name, Type type) const {
    ParameterInterface result;
    result.kind = kindOf(type);
    result.map = type->map.value_or(MapType());
    result.texture = type->texture.value_or(TextureType());
    result.name = name;
    result.type = describeType(type->isArray() ? type->element : type);
    result.isMutable = type->isMutable;
    return result;
  }

  ParameterInterface describeParameter(const Parameter &parameter) const {
    ParameterInterface result = describeParameter(parameter.variable->name, parameter.variable->type);
    result.position = positionOf(parameter.variable->loc);
    for (const Parameter::Extent &extent : parameter.extents)
      result.extents.push_back(describeExtent(extent));
    return result;
  }

  KernelInterface describeKernel(const Kernel &kernel) {
    KernelInterface result;
    result.name = kernel.name;
    result.doc = kernel.doc;
    result.position = positionOf(kernel.loc);
    result.index64 = kernel.attributes.index64;
    result.block = kernel.block;
    for (const Parameter &parameter : kernel.parameters)
      for (const Parameter::Extent &extent : parameter.extents)
        if (extent.binds)
          binders[extent.binds] = parameter.variable->name;
    for (const Parameter &parameter : kernel.parameters)
      result.parameters.push_back(describeParameter(parameter));
    for (const Kernel::Axis &axis : kernel.grid)
      result.grid.push_back({axis.index->name.empty() ? "_" : axis.index->name.str(), axis.beginText, axis.endText});
    return result;
  }

  static KernelInterface describeRecord(KernelInterface kernel, const Derivative &derivative) {
    kernel.role = KernelInterface::Role::Record;
    kernel.primal = std::exchange(kernel.name, kernel.name + "_record");
    ParameterInterface &residuals = kernel.parameters.emplace_back();
    residuals.kind = ParameterInterface::Kind::Residuals;
    residuals.name = derivative.residualsName;
    residuals.position = kernel.position;
    residuals.type.scalar = ScalarKind::U64;
    return kernel;
  }

  KernelInterface describeDerivative(KernelInterface kernel, const Derivative &derivative) const {
    bool isReverse = derivative.mode == Derivative::Mode::Reverse;
    kernel.role = isReverse ? KernelInterface::Role::Grad : KernelInterface::Role::Jvp;
    kernel.name = derivative.name;
    for (const Derivative::Shadow &shadow : derivative.shadows)
      kernel.parameters.push_back(describeShadow(kernel.parameters[shadow.parameter], shadow));
    return kernel;
  }

  ParameterInterface describeShadow(const ParameterInterface &primal, const Derivative::Shadow &shadow) const {
    ParameterInterface result = describeParameter(shadow.name, shadow.type);
    result.position = primal.position;
    result.derivativeOf = shadow.parameter;
    for (auto [axis, extent] : llvm::enumerate(primal.extents)) {
      bool isUnnamed = extent.kind == ExtentInterface::Kind::Any;
      std::string text = isUnnamed ? primal.name + ".shape[" + std::to_string(axis) + "]" : extent.text;
      result.extents.push_back({ExtentInterface::Kind::Fixed, std::move(text), primal.name});
    }
    return result;
  }

  llvm::DenseMap<Type, unsigned> structIndices;
  /// The array that binds each named extent.
  llvm::DenseMap<const Variable *, llvm::StringRef> binders;
};

} // namespace

ModuleInterface describe(const Module &module) { return Describer().run(module); }

} // namespace kernelc::sema
