#include "kernelc/Emit/Host/CNames.h"

#include "ImportedTypes.h"
#include "RuntimeHeaders.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace kernelc {
namespace {

constexpr llvm::StringLiteral keywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield "
    "compl concept const const_cast consteval constexpr constinit continue contract_assert decltype default delete do "
    "double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable "
    "namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast "
    "requires restrict return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void "
    "volatile while xor xor_eq";

/// Macros of the compiler and of the C library's common headers, which a program may well include before ours.
constexpr llvm::StringLiteral macros =
    "BIG_ENDIAN BUFSIZ BYTE_ORDER CHAR_BIT CLOCKS_PER_SEC EAGAIN EDOM EILSEQ EINTR EINVAL EIO ENOENT ENOMEM EOF ERANGE "
    "EXIT_FAILURE EXIT_SUCCESS HUGE_VAL I INFINITY LITTLE_ENDIAN NAN NDEBUG NULL "
    "complex errno imaginary linux math_errhandling noreturn st_atime st_ctime st_mtime stderr stdin stdout unix";

/// Families of macros and types from the same headers, and the names that generated code defines.
/// None may match a name that ends in an underscore, which is the way out.
constexpr llvm::StringLiteral families =
    "^((U?INT|U?LONG|U?LLONG|U?SHRT|[US]?CHAR|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC|RAND|PATH)[A-Z0-9_]*_(MIN|MAX|WIDTH)"
    "|(FLT|L?DBL|FP|SEEK|M)_[A-Z0-9_]*[A-Z0-9]"
    "|(u?int(_least|_fast)?([0-9]+|ptr|max)|w?char[0-9]*|size|ptrdiff|max_align|nullptr)_t"
    "|kc_(generated|tables|this_module|(vec|mat)[0-9x]+_[a-z0-9]+)|(KC_HAVE|KERNELC)_.*[^_])$";

bool isReserved(llvm::StringRef name) {
  static const llvm::StringSet<> words = [] {
    llvm::StringSet<> set;
    set.insert_range(llvm::split(keywords, ' '));
    set.insert_range(llvm::split(macros, ' '));
    return set;
  }();
  static const llvm::Regex pattern(families);
  return words.contains(name) || isRuntimeName(name) || pattern.match(name);
}

/// Names of this form belong to the C compiler, with or without underscores after them.
bool belongsToImplementation(llvm::StringRef name) {
  return name.size() > 1 && name[0] == '_' && (name[1] == '_' || llvm::isUpper(name[1]));
}

/// A set of C names that must differ, and must not hide those of the scope around it.
class Scope {
public:
  explicit Scope(const Scope *outer = nullptr) : outer(outer) {}

  bool contains(llvm::StringRef name) const { return taken.contains(name) || (outer && outer->contains(name)); }

  bool tryClaim(llvm::StringRef name) { return !contains(name) && !isReserved(name) && taken.insert(name).second; }

  std::string claimNearest(std::string name) {
    while (!tryClaim(name))
      name += '_';
    return name;
  }

  /// The names that are free go first, so that renaming `new` never costs `new_` its own name.
  template <typename Member>
  std::vector<std::string> claimAll(const std::vector<Member> &members) {
    std::vector<std::string> names(members.size());
    for (auto [name, member] : llvm::zip_equal(names, members))
      if (!belongsToImplementation(member.name) && tryClaim(member.name))
        name = member.name;
    for (auto [name, member] : llvm::zip_equal(names, members))
      if (name.empty())
        name = claimNearest(belongsToImplementation(member.name) ? "v" + member.name : member.name);
    return names;
  }

private:
  const Scope *outer;
  llvm::StringSet<> taken;
};

void reportClash(const KernelInterface &kernel, const std::string &symbol, const CNames &names, const Scope &file,
                 DiagnosticEngine &diagnostics) {
  const char *reason = "is reserved; rename the kernel, or the module with --name";
  if (symbol == names.load)
    reason = "is the function that loads the module; rename the kernel";
  else if (file.contains(symbol))
    reason = "another kernel or derivative has; rename one of the kernels";
  std::string subject = kernel.role == KernelInterface::Role::Primal ? "kernel '" + kernel.name
                                                                     : "a derivative of kernel '" + kernel.primal;
  diagnostics.report(Severity::Error, kernel.position.file, kernel.position.line, kernel.position.column,
                     subject + "' would have the C name '" + symbol + "', which " + reason);
}

} // namespace

std::optional<CNames> chooseCNames(llvm::StringRef moduleName, const ModuleInterface &module,
                                   const HeaderItems &imported, DiagnosticEngine &diagnostics) {
  CNames names;
  names.module = moduleName;
  std::string prefix = names.module + "_";
  Scope file;

  names.load = file.claimNearest(prefix + "load");
  bool clashed = false;
  auto claimFunction = [&](const KernelInterface &kernel, const std::string &name) {
    std::string symbol = prefix + name;
    if (!file.tryClaim(symbol)) {
      reportClash(kernel, symbol, names, file, diagnostics);
      clashed = true;
    }
    return symbol;
  };
  for (const KernelInterface &kernel : module.kernels) {
    CNames::Kernel &chosen = names.kernels.emplace_back();
    chosen.launcher = claimFunction(kernel, kernel.name);
    if (kernel.role == KernelInterface::Role::Record)
      chosen.residualBytes = claimFunction(kernel, kernel.primal + "_residual_bytes");
  }
  if (clashed)
    return std::nullopt;

  for (llvm::StringRef name : imported.takenInC.keys())
    file.tryClaim(name);
  names.moduleInfo = file.claimNearest(prefix + "module_info");
  for (const GlobalInterface &global : module.globals)
    names.globals.push_back(file.claimNearest(prefix + global.name));
  for (const StructInterface &structure : module.structs)
    names.structs.emplace_back().type = file.claimNearest(prefix + structure.name);

  for (auto [structure, chosen] : llvm::zip_equal(module.structs, names.structs)) {
    chosen.layoutAssertion = file.claimNearest(chosen.type + "_has_expected_layout");
    chosen.fields = Scope(&file).claimAll(structure.fields);
  }
  for (auto [kernel, chosen] : llvm::zip_equal(module.kernels, names.kernels)) {
    Scope prototype(&file);
    chosen.parameters = prototype.claimAll(kernel.parameters);
    chosen.stream = prototype.claimNearest("stream");
    chosen.bytes = prototype.claimNearest("bytes");
  }
  return reuseImportedTypes(module, imported, names, diagnostics) ? std::optional(names) : std::nullopt;
}

bool isCIdentifier(llvm::StringRef text) { return toCIdentifier(text) == text; }

std::string toCIdentifier(llvm::StringRef text) {
  std::string identifier = text.empty() || llvm::isDigit(text.front()) ? "_" : "";
  for (char c : text)
    identifier += llvm::isAlnum(c) ? c : '_';
  return identifier;
}

} // namespace kernelc
