#include "Declarations.h"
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

}} // namespace
}} // namespace kc_tables

// ---- The exported functions ----

extern "C" {{

{types}{functions}}} // extern "C"
)";

std::string define(const std::string &prototype, const std::string &result) {
  return fmt::format("{} {{\n  return {};\n}}\n\n", prototype, result);
}

std::string defineFunctions(const ModuleInterface &module, const CNames &names) {
  std::string text;
  for (auto [index, kernel, chosen] : llvm::enumerate(module.kernels, names.kernels)) {
    std::vector<std::string> arguments = {chosen.stream, fmt::format("kc_tables::kernels[{}]", index)};
    llvm::append_range(arguments, chosen.parameters);
    text += define(launcherPrototype(kernel, chosen, names),
                   fmt::format("kc_tables::launch({})", fmt::join(arguments, ", ")));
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
  return module.code.cpp + fmt::format(launchersTemplate, fmt::arg("runtime", runtimeHeaders()),
                                       fmt::arg("tables", emitTables(module)),
                                       fmt::arg("types", declareTypes(module.interface, module.names)),
                                       fmt::arg("functions", defineFunctions(module.interface, module.names)));
}

} // namespace kernelc
