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
constexpr const char *roleNames[] = {"fault_record", "fault_tag", "separate", "value", "address", "extent", "stride"};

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
      objects("kernels", interface.kernels,
              [&](const KernelInterface &item, size_t index) { writeKernel(item, module.names.kernels[index]); });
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
    if (module.targets.hasCuda())
      json.attribute("cuda_symbol", module.code.globals.at(global.name).cudaSymbol);
  }

  void writeKernel(const KernelInterface &kernel, const CNames::Kernel &chosen) {
    const GeneratedKernel &generated = module.code.kernels.at(kernel.name);
    writeNameAndDoc(kernel);
    json.attribute("symbol", chosen.launcher);
    json.attribute("index_type", kernel.index64 ? "i64" : "i32");
    objects("parameters", kernel.parameters, [&](const ParameterInterface &item, size_t) { writeParameter(item); });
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
  }

  void writeParameter(const ParameterInterface &parameter) {
    bool isArray = parameter.kind == ParameterInterface::Kind::Array;
    json.attribute("name", parameter.name);
    json.attribute("kind", isArray ? "array" : "value");
    text("spelling", spellType(parameter, interface));
    writeType(parameter.type);
    if (!isArray)
      return;
    json.attribute("mutable", parameter.isMutable);
    list("extents",
         llvm::map_range(parameter.extents, [](const ExtentInterface &extent) { return std::string(spell(extent)); }));
  }

  void writeCudaEntry(const KernelInterface &kernel, const GeneratedKernel &generated) {
    const CudaEntry &entry = *generated.cudaGeneral;
    json.attribute("symbol", entry.symbol);
    list("block", entry.block);
    list("axis_order", generated.axisOrder);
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
