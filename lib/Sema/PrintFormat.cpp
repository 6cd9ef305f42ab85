#include "PrintFormat.h"

#include "llvm/ADT/STLExtras.h"

namespace kernelc::sema {

std::optional<std::vector<std::string>> splitFormat(llvm::StringRef format) {
  std::vector<std::string> texts(1);
  while (!format.empty()) {
    char next = format.front();
    if (format.consume_front("{}")) {
      texts.emplace_back();
      continue;
    }
    bool isBrace = next == '{' || next == '}';
    if (!format.consume_front(std::string(isBrace ? 2 : 1, next)))
      return std::nullopt;
    texts.back() += next;
  }
  return texts;
}

static void addNumbers(std::vector<std::string> &texts, llvm::ArrayRef<int64_t> shape) {
  if (shape.empty()) {
    texts.emplace_back();
    return;
  }
  for (int64_t index = 0; index < shape.front(); ++index) {
    texts.back() += index ? ", " : "(";
    addNumbers(texts, shape.drop_front());
  }
  texts.back() += ")";
}

static void addValue(std::vector<std::string> &texts, Type type) {
  if (type->isNumeric())
    return addNumbers(texts, type->shape);
  texts.back() += type->name;
  for (auto [index, member] : llvm::enumerate(type->members)) {
    texts.back() += index ? ", " : "(";
    if (type->isStruct())
      texts.back() += member.name.str() + ": ";
    addValue(texts, member.type);
  }
  texts.back() += ")";
}

std::vector<std::string> textsAroundScalars(llvm::ArrayRef<std::string> texts, llvm::ArrayRef<Type> values) {
  std::vector<std::string> result{texts.front()};
  for (auto [value, following] : llvm::zip_equal(values, texts.drop_front())) {
    addValue(result, value);
    result.back() += following;
  }
  return result;
}

} // namespace kernelc::sema
