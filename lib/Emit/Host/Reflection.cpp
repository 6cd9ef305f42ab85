#include "Derivatives.h"
#include "Tables.h"
#include "Text.h"
#include "kernelc/Emit/Host/HostFiles.h"
#include "kernelc/Interface/Slots.h"
#include "kernelc/Interface/Types.h"

#include "llvm/Support/JSON.h"

#include <kernelc/abi.h>

namespace kernelc {
namespace {

constexpr int formatVersion = 1;

/// In the order of `Slot::Role`.
constexpr const char *roleNames[] = {"fault_record", "fault_tag", "separate", "exclusive", "value",
                                     "address",      "extent",    "stride",   "residuals", "sampler"};

/// In the order of `ParameterInterface::Kind`.
constexpr const char *kindNames[] = {"value", "array", "residuals", "map", "texture", "surface"};

class ReflectionWriter {
public:
  ReflectionWriter(const CompiledModule &module, llvm::raw_ostream &out, unsigned indent)
      : module(module), interface(module.interface), json(out, indent) {}

  void writeModule() {
    json.object([&] {
      json.attribute("version", formatVersion);
      json.attribute("compiler_version", KERNELC_VERSION);
      json.attribute("abi_version", KC_ABI_VERSION);
      json.attribute("name", module.names.module);
      json.attributeObject("targets", [&] {
        list("cpu", llvm::map_range(module.targets.cpuArchs, cpuArchName));
        list("cuda", llvm::map_range(module.targets.cudaArchs, cudaArchName));
      });
      objects("structs", interface.structs,
              [&](const StructInterface &item, size_t index) { writeStruct(item, module.names.structs[index]); });
      objects("globals", interface.globals,
              [&](const GlobalInterface &item, size_t index) { writeGlobal(item, module.names.globals[index]); });
      json.attributeArray("kernels", [&] {
        for (size_t number = 0; number < interface.kernels.size(); ++number)
          if (interface.kernels[number].role == KernelInterface::Role::Primal)
            json.object([&] { writeKernel(number); });
      });
    });
  }

private:
  template <typename Range>
  void list(llvm::StringRef key, const Range &values) {
    json.attributeArray(key, [&] {
      for (const auto &value : values)
        json.value(value);
    });
  }

  /// `write` is given each item and its index, and writes the attributes of one object.
  template <typename Item, typename Write>
  void objects(llvm::StringRef key, const std::vector<Item> &items, Write write) {
    json.attributeArray(key, [&] {
      for (size_t index = 0; index < items.size(); ++index)
        json.object([&] { write(items[index], index); });
    });
  }

  /// A file's name need not be UTF-8, but JSON must be.
  void text(llvm::StringRef key, const std::string &value) {
    json.attribute(key, llvm::json::isUTF8(value) ? value : llvm::json::fixUTF8(value));
  }

  template <typename Item>
  void writeNameAndDoc(const Item &item) {
    json.attribute("name", item.name);
    text("doc", item.doc);
  }

  void writeType(const ValueType &type) {
    json.attributeObject("type", [&] {
      if (type.structIndex)
        return json.attribute("struct", interface.structs[*type.structIndex].name);
      json.attribute("scalar", llvm::StringRef(scalarName(type.scalar)));
      list("shape", type.shape);
    });
  }

  void writeStruct(const StructInterface &structure, const CNames::Struct &chosen) {
    writeNameAndDoc(structure);
    json.attribute("c_name", chosen.type);
    json.attribute("size", structure.size);
    json.attribute("alignment", structure.alignment);
    objects("fields", structure.fields, [&](const FieldInterface &field, size_t) {
      writeNameAndDoc(field);
      writeType(field.type);
      json.attribute("offset", field.offset);
    });
  }

  void writeGlobal(const GlobalInterface &global, const std::string &accessor) {
    writeNameAndDoc(global);
    json.attribute("symbol", accessor);
    writeType(global.type);
    list("shape", global.extents);
    json.attribute("size", global.size);
    if (global.map)
      writeMap(*global.map);
    if (module.targets.hasCuda())
      json.attribute("cuda_symbol", module.code.globals.at(global.name).cudaSymbol);
  }

  void writeKernel(size_t number) {
    const KernelInterface &kernel = interface.kernels[number];
    const GeneratedKernel &generated = codeOf(kernel, module.code);
    writeNameAndDoc(kernel);
    json.attribute("number", number);
    json.attribute("symbol", module.names.kernels[number].launcher);
    json.attribute("index_type", kernel.index64 ? "i64" : "i32");
    writeParameters(kernel, generated);
    objects("grid", kernel.grid, [&](const AxisInterface &axis, size_t) {
      json.attribute("name", axis.name);
      text("begin", axis.begin);
      text("end", axis.end);
    });
    objects("fault_sites", generated.faultSites, [&](const FaultSite &site, size_t) {
      text("position", portablePosition(site.position));
      text("message", site.message);
      json.attribute("value_count", site.valueCount);
    });
    if (generated.cudaGeneral)
      json.attributeObject("cuda", [&] { writeCudaEntry(kernel, generated); });
    writeDerivatives(number);
  }

  void writeDerivatives(size_t number) {
    using Role = KernelInterface::Role;
    const KernelInterface &kernel = interface.kernels[number];
    if (kernel.role == Role::Record) {
      json.attribute("has_residuals", codeOf(kernel, module.code).hasResiduals);
      json.attribute("residual_bytes_symbol", module.names.kernels[number].residualBytes);
    }
    for (auto [key, role] : {std::pair{"record", Role::Record}, {"grad", Role::Grad}, {"jvp", Role::Jvp}})
      if (std::optional<size_t> derivative = derivativeNumber(interface, kernel, role))
        json.attributeObject(key, [&] { writeKernel(*derivative); });
  }

  void writeParameters(const KernelInterface &kernel, const GeneratedKernel &generated) {
    auto use = generated.arrays.begin();
    objects("parameters", kernel.parameters, [&](const ParameterInterface &parameter, size_t) {
      json.attribute("name", parameter.name);
      json.attribute("kind", kindNames[static_cast<int>(parameter.kind)]);
      if (parameter.kind == ParameterInterface::Kind::Residuals)
        return;
      text("spelling", spellType(parameter, interface));
      writeType(parameter.type);
      if (parameter.derivativeOf)
        json.attribute("derivative_of", kernel.parameters[*parameter.derivativeOf].name);
      if (parameter.isView())
        writeArray(parameter, *use++);
      if (parameter.kind == ParameterInterface::Kind::Map)
        writeMap(parameter.map);
      if (parameter.kind == ParameterInterface::Kind::Texture)
        json.attribute("address_mode",
                       llvm::StringRef(TextureType::addressModeNames[static_cast<int>(parameter.texture.addressMode)]));
    });
  }

  void writeMap(const MapType &map) {
    json.attributeObject("map", [&] {
      json.attribute("kind", llvm::StringRef(map.family()));
      json.attribute("key", llvm::StringRef(scalarName(map.key)));
      if (map.hasValues())
        json.attribute("value", llvm::StringRef(scalarName(map.value)));
      kc_map_layout layout = map.layout();
      json.attribute("header_bytes", layout.header_bytes);
      json.attribute("bytes_per_bucket", layout.bytes_per_bucket);
      json.attribute("slots_per_bucket", layout.slots_per_bucket);
      json.attribute("minimum_bytes", kc_map_bytes_for(layout, /*entries=*/0));
    });
  }

  void writeArray(const ParameterInterface &parameter, const ArrayUse &use) {
    if (parameter.derivativeOf)
      json.attribute("optional", mayBeAbsent(parameter, use));
    json.attribute("mutable", parameter.isMutable);
    json.attribute("read", use.read);
    json.attribute("written", use.written);
    list("extents",
         llvm::map_range(parameter.extents, [](const ExtentInterface &extent) { return std::string(spell(extent)); }));
  }

  void writeCudaEntry(const KernelInterface &kernel, const GeneratedKernel &generated) {
    const CudaEntry &entry = *generated.cudaGeneral;
    json.attribute("symbol", entry.symbol);
    list("block", blockOf(kernel, entry));
    json.attribute("block_is_pinned", isPinned(kernel, entry));
    json.attribute("threads_per_point", entry.threadsPerPoint.value_or(1));
    json.attribute("shared_bytes", entry.sharedBytes);
    list("axis_order", llvm::ArrayRef(generated.axisOrder).take_front(entry.isFlat ? 1 : generated.axisOrder.size()));
    json.attribute("points_per_thread", entry.pointsPerThread);
    json.attribute("persistent", entry.persistent);
    std::vector<Slot> slots = slotsOf(kernel, interface);
    objects("parameters", entry.parameters, [&](const CudaEntry::Parameter &parameter, size_t) {
      writeSlot(slots[parameter.slot]);
      json.attribute("bytes", parameter.bytes);
    });
  }

  void writeSlot(const Slot &slot) {
    json.attribute("role", roleNames[static_cast<int>(slot.role)]);
    if (slot.parameter)
      json.attribute("parameter", slot.parameter->name);
    if (slot.role == Slot::Role::Value)
      json.attribute("offset", slot.place);
    if (slot.role == Slot::Role::Extent || slot.role == Slot::Role::Stride)
      json.attribute("axis", slot.place);
    if (slot.role == Slot::Role::Stride)
      json.attribute("unit", alignmentOf(slot.parameter->type, interface));
  }

  const CompiledModule &module;
  const ModuleInterface &interface;
  llvm::json::OStream json;
};

} // namespace

std::string emitReflection(const CompiledModule &module, unsigned indent) {
  std::string text;
  llvm::raw_string_ostream out(text);
  ReflectionWriter(module, out, indent).writeModule();
  return text + "\n";
}

} // namespace kernelc
