#include "NpyHeader.h"

#include "Errors.h"
#include "Literal.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace kernelc::run {
namespace {

constexpr llvm::StringLiteral magic = "\x93NUMPY";

/// In the order of `ScalarKind`.
constexpr llvm::StringLiteral typeCodes[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                             "u4", "u8", "f2", "u2", "f4", "f8"};

llvm::Error damaged(llvm::StringRef what) { return refuse("the file's header has a wrong {}", what.str()); }

llvm::Error parseShape(const Literal &literal, Shape &shape) {
  for (const Literal &item : literal.items)
    if (item.word.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return damaged("shape");
  return literal.kind == Literal::Kind::List ? llvm::Error::success() : damaged("shape");
}

/// `code` is as in `<f4`, or `|V3` for padding.
llvm::Error addScalars(NpyHeader &header, llvm::StringRef code, const std::string &path, const Shape &shape,
                       bool mayBePadding) {
  llvm::StringRef plain = code.ltrim("<>|=");
  const auto *known = llvm::find(typeCodes, plain);
  uint32_t size = 0;
  if (known != std::end(typeCodes)) {
    auto scalar = ScalarKind(known - typeCodes);
    size = scalarSize(scalar);
    header.fields.push_back({{path, scalar, shape, header.itemBytes}, code.starts_with(">") && size > 1});
  } else if (!mayBePadding || !plain.consume_front("V") || plain.getAsInteger(10, size)) {
    return refuse("the file holds NumPy's type '{}', which is no bool, integer, or float of up to 64 bits", code.str());
  }
  std::optional<int64_t> bytes = productOf(shape, size);
  if (!bytes || __builtin_add_overflow(header.itemBytes, *bytes, &header.itemBytes))
    return damaged("type");
  return llvm::Error::success();
}

/// Each field is `(name, type)` or `(name, type, shape)`.
llvm::Error addFields(NpyHeader &header, const Literal &fields, const std::string &prefix) {
  for (const Literal &field : fields.items) {
    if (field.items.size() != 2 && field.items.size() != 3)
      return damaged("type");
    llvm::StringRef name = field.items[0].word;
    const Literal &type = field.items[1];
    Shape shape;
    if (field.items.size() == 3)
      RETURN_IF_ERROR(parseShape(field.items[2], shape));
    if (type.kind == Literal::Kind::Word)
      RETURN_IF_ERROR(addScalars(header, type.word, prefix + name.str(), shape, /*mayBePadding=*/name.empty()));
    else if (shape.empty())
      RETURN_IF_ERROR(addFields(header, type, prefix + name.str() + "."));
    else
      return refuse("the file's field '{}' is an array of structs, which no struct can hold", name.str());
  }
  return llvm::Error::success();
}

llvm::Expected<llvm::StringRef> consumeHeaderText(llvm::StringRef &file) {
  if (file.starts_with("PK"))
    return refuse("the file is a zip archive, such as .npz; save one array with numpy.save");
  if (!file.consume_front(magic))
    return refuse("the file is not in NumPy's .npy format");
  if (file.size() < 2 + sizeof(uint32_t))
    return refuse("the file ends within its header");
  auto version = uint8_t(file.front());
  if (version < 1 || version > 3)
    return refuse("the file has version {} of the .npy format, but only 1 to 3 are known", version);

  uint32_t length = 0;
  size_t lengthBytes = version == 1 ? 2 : 4;
  std::memcpy(&length, file.data() + 2, lengthBytes);
  file = file.drop_front(2 + lengthBytes);
  if (file.size() < length)
    return refuse("the file ends within its header");
  llvm::StringRef text = file.take_front(length);
  file = file.drop_front(length);
  return text;
}

std::string describe(const ValueType &type, const ModuleInterface &module) {
  if (!type.structIndex)
    return fmt::format("'{}{}'", scalarSize(type.scalar) == 1 ? '|' : '<', typeCodes[int(type.scalar)].data());
  const StructInterface &structure = module.structs[*type.structIndex];
  std::vector<std::string> fields;
  int64_t end = 0;
  auto padTo = [&](int64_t offset) {
    if (offset > end)
      fields.push_back(fmt::format("('', '|V{}')", offset - end));
  };
  for (const FieldInterface &field : structure.fields) {
    padTo(field.offset);
    fields.push_back(
        fmt::format("('{}', {}, {})", field.name, describe(field.type, module), formatShape(field.type.shape)));
    end = field.offset + sizeOf(field.type, module);
  }
  padTo(structure.size);
  return fmt::format("[{}]", fmt::join(fields, ", "));
}

} // namespace

llvm::Expected<NpyHeader> consumeNpyHeader(llvm::StringRef &file) {
  llvm::StringRef text;
  RETURN_IF_ERROR(consumeHeaderText(file).moveInto(text));
  Literal record;
  RETURN_IF_ERROR(within("the file's header is damaged", parseLiteral(text).moveInto(record)));
  const Literal *type = record.find("descr"), *order = record.find("fortran_order"), *shape = record.find("shape");
  if (!type || !order || !shape)
    return refuse("the file's header lacks 'descr', 'fortran_order' or 'shape'");
  if (order->word != "True" && order->word != "False")
    return damaged("order");

  NpyHeader header;
  header.isColumnMajor = order->word == "True";
  RETURN_IF_ERROR(parseShape(*shape, header.shape));
  RETURN_IF_ERROR(type->kind == Literal::Kind::Word ? addScalars(header, type->word, "", {}, /*mayBePadding=*/false)
                                                    : addFields(header, *type, ""));
  if (header.fields.empty())
    return damaged("type");
  std::optional<int64_t> bytes = productOf(header.shape, header.itemBytes);
  if (!bytes)
    return damaged("shape");
  if (*bytes != std::ssize(file))
    return refuse("the file has {} bytes of data, but its shape {} needs {}", file.size(), formatShape(header.shape),
                  *bytes);
  return header;
}

std::string formatNpyHeader(const ValueType &type, const Shape &shape, const ModuleInterface &module) {
  std::string text =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", describe(type, module), formatShape(shape));
  constexpr size_t dataAlignment = 64;
  char version = text.size() + dataAlignment > UINT16_MAX ? 2 : 1;
  size_t lengthBytes = version == 1 ? 2 : 4;
  std::string start = magic.str() + version + '\0';
  text.append(dataAlignment - 1 - (start.size() + lengthBytes + text.size()) % dataAlignment, ' ').push_back('\n');
  uint32_t length = text.size();
  return start.append(reinterpret_cast<const char *>(&length), lengthBytes) + text;
}

} // namespace kernelc::run
