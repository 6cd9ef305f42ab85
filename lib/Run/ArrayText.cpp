#include "ArrayText.h"

#include "Errors.h"
#include "Literal.h"

#include "llvm/ADT/ArrayRef.h"

namespace kernelc::run {
namespace {

/// The bytes from one index of the first axis to the next.
int64_t strideOf(llvm::ArrayRef<int64_t> shape, const ValueType &type, const ModuleInterface &module) {
  return *productOf(shape.drop_front().vec(), type.structIndex ? sizeOf(type, module) : scalarSize(type.scalar));
}

/// Fills the bytes of scalars or structs from a literal. A `shape` has the axes of a vector or matrix too.
class Filler {
public:
  explicit Filler(const ModuleInterface &module) : module(module) {}

  llvm::Error fill(const Literal &literal, const ValueType &type, llvm::ArrayRef<int64_t> shape, char *bytes,
                   const std::string &path) const {
    if (shape.empty() && type.structIndex)
      return fillStruct(literal, module.structs[*type.structIndex], bytes, path);
    if (shape.empty())
      return at(path, literal.kind == Literal::Kind::Word ? parseScalar(type.scalar, bytes, literal.word)
                                                          : refuse("expected one {}", scalarName(type.scalar)));
    if (literal.kind != Literal::Kind::List)
      return at(path, refuse("expected a list in brackets"));
    if (std::ssize(literal.items) != shape.front())
      return at(path, refuse("expected {} items, not {}", shape.front(), literal.items.size()));
    for (auto [index, item] : llvm::enumerate(literal.items))
      RETURN_IF_ERROR(fill(item, type, shape.drop_front(), bytes + index * strideOf(shape, type, module),
                           fmt::format("{}[{}]", path, index)));
    return llvm::Error::success();
  }

private:
  static llvm::Error at(const std::string &path, llvm::Error error) {
    return path.empty() ? std::move(error) : within("at " + path, std::move(error));
  }

  /// From a record, or from a list in the order of the fields.
  llvm::Error fillStruct(const Literal &literal, const StructInterface &structure, char *bytes,
                         const std::string &path) const {
    for (auto [index, field] : llvm::enumerate(structure.fields)) {
      const Literal *item = literal.find(field.name);
      if (literal.kind == Literal::Kind::List && index < literal.items.size())
        item = &literal.items[index];
      if (!item)
        return at(path, refuse("the field '{}' of {} is missing", field.name, structure.name));
      RETURN_IF_ERROR(fill(*item, field.type, field.type.shape, bytes + field.offset, path + "." + field.name));
    }
    if (literal.items.size() != structure.fields.size())
      return at(path,
                refuse("{} has {} fields, not {}", structure.name, structure.fields.size(), literal.items.size()));
    return llvm::Error::success();
  }

  const ModuleInterface &module;
};

class Printer {
public:
  explicit Printer(const HostArray &array) : module(array.module()) {
    int64_t items = 1;
    for (int64_t extent : array.shape())
      items = std::min(items * std::clamp<int64_t>(extent, 1, mostItems + 1), mostItems + 1);
    elides = items > mostItems;
  }

  /// Without a `column`, on one line.
  std::string format(const ValueType &type, llvm::ArrayRef<int64_t> shape, const char *bytes,
                     std::optional<size_t> column) const {
    if (shape.empty())
      return type.structIndex ? formatStruct(module.structs[*type.structIndex], bytes)
                              : formatScalar(type.scalar, bytes);
    if (column)
      ++*column;
    std::vector<std::string> items;
    for (int64_t index = 0; index < shape.front(); ++index) {
      if (elides && index == edgeItems && shape.front() > 2 * edgeItems) {
        items.emplace_back("...");
        index = shape.front() - edgeItems;
      }
      items.push_back(format(type, shape.drop_front(), bytes + index * strideOf(shape, type, module), column));
    }
    bool breaksLines = column && (shape.size() > 1 || type.structIndex);
    return fmt::format("[{}]", fmt::join(items, breaksLines ? ",\n" + std::string(*column, ' ') : ", "));
  }

private:
  // As in NumPy.
  static constexpr int64_t mostItems = 1000;
  static constexpr int64_t edgeItems = 3;

  std::string formatStruct(const StructInterface &structure, const char *bytes) const {
    std::vector<std::string> fields;
    for (const FieldInterface &field : structure.fields)
      fields.push_back(field.name + ": " + format(field.type, field.type.shape, bytes + field.offset, std::nullopt));
    return fmt::format("{{{}}}", fmt::join(fields, ", "));
  }

  const ModuleInterface &module;
  bool elides;
};

} // namespace

llvm::Expected<HostArray> parseArray(llvm::StringRef text, const ValueType &type, size_t rank,
                                     const ModuleInterface &module) {
  Literal literal;
  RETURN_IF_ERROR(parseLiteral(text).moveInto(literal));
  // The first item at each depth sets the extent, and filling finds those that disagree.
  Shape extents;
  for (const Literal *first = &literal; extents.size() < rank;) {
    extents.push_back(std::ssize(first->items));
    first = first->items.empty() ? first : &first->items.front();
  }
  HostArray array;
  RETURN_IF_ERROR(HostArray::zeros(type, extents, module).moveInto(array));
  RETURN_IF_ERROR(Filler(module).fill(literal, type, array.shape(), array.data(), ""));
  return array;
}

std::string formatArray(const HostArray &array, size_t column) {
  return Printer(array).format(array.type(), array.shape(), array.data(), column);
}

} // namespace kernelc::run
