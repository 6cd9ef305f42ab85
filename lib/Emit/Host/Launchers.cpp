#include "Declarations.h"
#include "Derivatives.h"
#include "ImportedTypes.h"
#include "RuntimeHeaders.h"
#include "Tables.h"

#include <fmt/format.h>

namespace kernelc {
namespace {

constexpr char launchersTemplate[] = R"(
// ---- The runtime's interface ----

{runtime}
// ---- What the runtime needs to know of the kernels ----

namespace kc_tables {{
namespace {{

{tables}
template <typename... Arguments>
kc_status launch(kc_stream *stream, const kc_kernel_info &kernel, const Arguments &...arguments) {{
  const void *const pointers[] = {{&arguments..., nullptr}};
  return kc_launch(stream, &kernel, pointers);
}}

template <typename... Arguments>
kc_status residualBytes(kc_stream *stream, const kc_kernel_info &kernel, size_t *bytes, const Arguments &...arguments) {{
  const void *const pointers[] = {{&arguments..., nullptr}};
  return kc_residual_bytes(stream, &kernel, pointers, bytes);
}}

}} // namespace
}} // namespace kc_tables

// ---- The exported functions ----

extern "C" {{

{types}{functions}}} // extern "C"
)";

std::string define(const std::string &prototype, const std::string &result) {
  return fmt::format("{} {{\n  return {};\n}}\n\n", prototype, result);
}

std::string tableOf(const std::string &kernel, const ModuleInterface &module) {
  return fmt::format("kc_tables::kernels[{}]", kernelNumber(module, kernel));
}

std::string defineLauncher(const KernelInterface &kernel, const CNames::Kernel &chosen, const CompiledModule &module) {
  std::vector<std::string> arguments = {chosen.stream, tableOf(kernel.name, module.interface)};
  llvm::append_range(arguments, chosen.parameters);
  return define(launcherPrototype(kernel, chosen, module.names),
                fmt::format("kc_tables::launch({})", fmt::join(arguments, ", ")));
}

std::string defineResidualBytes(const KernelInterface &record, const CNames::Kernel &chosen,
                                const CompiledModule &module) {
  std::vector<std::string> arguments = {chosen.stream, tableOf(record.primal, module.interface), chosen.bytes};
  llvm::append_range(arguments, llvm::drop_end(chosen.parameters));
  return define(residualBytesPrototype(record, chosen, module.names),
                fmt::format("kc_tables::residualBytes({})", fmt::join(arguments, ", ")));
}

std::string defineFunctions(const CompiledModule &module) {
  const CNames &names = module.names;
  std::string text;
  for (auto [kernel, chosen] : llvm::zip_equal(module.interface.kernels, names.kernels)) {
    text += defineLauncher(kernel, chosen, module);
    if (kernel.role == KernelInterface::Role::Record)
      text += defineResidualBytes(kernel, chosen, module);
  }
  for (auto [index, accessor] : llvm::enumerate(names.globals))
    text += define(accessorPrototype(accessor),
                   fmt::format("kc_module_global(stream, &kc_tables::moduleInfo, {}, result)", index));
  text += define(loadPrototype(names), "kc_module_load(stream, &kc_tables::moduleInfo)");
  text += define(moduleInfoPrototype(names), "&kc_tables::moduleInfo");
  return text;
}

} // namespace

// The kernels come first, where no header's macros can touch the user's names.
std::string emitHostSource(const CompiledModule &module) {
  CNames names = withStandIns(module.names);
  return module.code.cpp +
         fmt::format(launchersTemplate, fmt::arg("runtime", runtimeHeaders()), fmt::arg("tables", emitTables(module)),
                     fmt::arg("types", declareTypes(module.interface, names)),
                     fmt::arg("functions", defineFunctions({module.interface, names, module.targets, module.code})));
}

} // namespace kernelc
