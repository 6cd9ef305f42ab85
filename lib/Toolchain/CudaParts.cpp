#include "CudaParts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace kernelc {
namespace {

constexpr llvm::StringLiteral blockStart = "\nextern \"C\" {\n";
constexpr llvm::StringLiteral blankLine = "\n\n";
/// Ends the lines that every PTX module starts with.
constexpr llvm::StringLiteral ptxHeaderEnd = ".address_size 64\n";

bool isInName(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%'; }

bool declaresVariable(llvm::StringRef line) {
  line.consume_front(".extern ");
  return line.starts_with(".global ") || line.starts_with(".const ") || line.starts_with(".shared ");
}

bool declaresFunction(llvm::StringRef line) { return line.starts_with(".func "); }

/// From `.global .b8 name[2] = {1, 2};` or `.func (.param .b32 result) name(`.
llvm::StringRef declaredName(llvm::StringRef line) {
  line = declaresVariable(line) ? line.substr(0, line.find_first_of("[=;")).rtrim() : line.rtrim("(); ");
  return line.substr(line.rfind(' ') + 1);
}

void appendRenamed(std::string &out, llvm::StringRef text, const llvm::StringSet<> &names, llvm::StringRef suffix) {
  while (!text.empty()) {
    llvm::StringRef word = isInName(text.front()) ? text.take_while(isInName) : text.take_until(isInName);
    out += word;
    if (names.contains(word))
      out += suffix;
    text = text.drop_front(word.size());
  }
}

/// The end of one of the kernels that `text` starts with.
size_t cutNearest(llvm::StringRef text, size_t position) {
  size_t after = std::min(text.find(blankLine, std::max<size_t>(position, 1)), text.size());
  size_t before = text.take_front(position).rfind(blankLine);
  return before == 0 || before == llvm::StringRef::npos || after - position <= position - before ? after : before;
}

} // namespace

CudaParts::CudaParts(llvm::StringRef source)
    : head(source.substr(0, source.find(blankLine, source.rfind(blockStart)))),
      tail(source.substr(source.rfind(blankLine))) {
  llvm::StringRef rest = source.drop_front(head.size()).drop_back(tail.size());
  // Each part repeats the head, with its tables, so smaller parts would cost more than they save.
  size_t count = llvm::divideCeil(rest.size(), head.size() * 3 / 2);
  // Cores come in pairs, and an odd part would run alone.
  for (size_t left = count <= 1 ? 1 : llvm::alignTo(count, 2); left > 0; --left) {
    kernels.push_back(rest.take_front(cutNearest(rest, rest.size() / left)));
    rest = rest.drop_front(kernels.back().size());
    if (rest.empty())
      break;
  }
}

llvm::SmallVector<size_t> CudaParts::longestFirst() const {
  auto numbers = llvm::to_vector(llvm::seq(kernels.size()));
  llvm::stable_sort(numbers, [&](size_t a, size_t b) { return kernels[a].size() > kernels[b].size(); });
  return numbers;
}

std::string joinPtx(llvm::ArrayRef<std::string> parts) {
  std::string joined;
  llvm::StringSet<> variableLines, names;
  for (auto [number, part] : llvm::enumerate(parts)) {
    llvm::StringRef text = number == 0 ? part : llvm::StringRef(part).split(ptxHeaderEnd).second;
    // Each part numbers its strings from the start, and has its own copies of the functions that are not inlined.
    llvm::StringSet<> ownNames, clashes;
    std::string kept;
    for (llvm::StringRef line : llvm::split(text.rtrim(), '\n')) {
      if (declaresVariable(line) && variableLines.contains(line))
        continue;
      if (declaresVariable(line) || declaresFunction(line)) {
        llvm::StringRef name = declaredName(line);
        (names.contains(name) ? clashes : ownNames).insert(name);
        if (declaresVariable(line) && !names.contains(name))
          variableLines.insert(line);
      }
      kept.append(line).push_back('\n');
    }
    names.insert_range(ownNames.keys());
    appendRenamed(joined, kept, clashes, "$part" + std::to_string(number));
  }
  return joined;
}

} // namespace kernelc
