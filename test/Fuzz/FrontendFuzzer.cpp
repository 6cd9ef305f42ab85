// Any bytes, as a source file, must give a checked module or an error.

#include "kernelc/Sema/Sema.h"

#include "llvm/ADT/StringExtras.h"

#include <sys/resource.h>

#include <random>

using namespace kernelc;

/// The driver gives the front end a large stack too.
extern "C" int LLVMFuzzerInitialize(int *, char ***) {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, 100 << 20);
  return setrlimit(RLIMIT_STACK, &stack);
}

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

/// Most changes of bytes end in the parser. Putting one word in the place of another gets on to the checker.
extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t maxSize, unsigned seed) {
  std::vector<llvm::StringRef> words;
  auto isInWord = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  for (llvm::StringRef rest(data, size); !(rest = rest.drop_until(isInWord)).empty(); rest = rest.drop_while(isInWord))
    words.push_back(rest.take_while(isInWord));
  std::mt19937 random(seed);
  if (words.empty() || random() % 3 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);

  constexpr llvm::StringRef extremes[] = {"0",      "-1",  "2147483648", "18446744073709551615",
                                          "1e38",   "0.5", "true",       "bool",
                                          "u64",    "f16", "vec3",       "mat2",
                                          "(1, 2)", "[1]", "_",          "nothing"};
  llvm::StringRef old = words[random() % words.size()];
  llvm::StringRef word = random() % 2 ? words[random() % words.size()] : extremes[random() % std::size(extremes)];
  std::string text = std::string(data, size).replace(old.data() - data, old.size(), word);
  return text.copy(data, maxSize);
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::string messages;
  llvm::raw_string_ostream out(messages);
  DiagnosticEngine diagnostics(out);
  syntax::Program program;
  HeaderItems headers;
  std::unique_ptr<sema::Module> module;
  if (auto tree = syntax::parseFile(diagnostics.sources().add("fuzz.kc", {data, size}), diagnostics)) {
    program.trees.push_back(std::move(tree));
    program.paths.emplace_back("fuzz.kc");
    module = sema::check(program, headers, diagnostics);
  }
  if (module)
    sema::describe(*module);
  else if (!llvm::StringRef(messages).contains(": error: "))
    llvm::report_fatal_error("the source was refused with no message");
  return 0;
}
