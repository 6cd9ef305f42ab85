#include "Npy.h"

#include "Errors.h"
#include "NpyHeader.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>

namespace kernelc::run {
namespace {

/// Copies the fields of a file's items to row-major items of another layout.
struct Converter {
  const NpyHeader &header;
  const char *source;
  char *destination;
  int64_t destinationItemBytes;

  llvm::Error convert(NpyField from, const Leaf &to) const {
    // Python's `m.dtype` has a bf16 as its bits too.
    if (from.scalar == ScalarKind::U16 && to.scalar == ScalarKind::BF16)
      from.scalar = ScalarKind::BF16;
    std::string field = to.path.empty() ? "" : "." + to.path;
    if (isFloating(from.scalar) && !isFloating(to.scalar))
      return refuse("the file holds {}{}, which does not convert to {}", scalarName(from.scalar),
                    field.empty() ? "" : " in " + field, scalarName(to.scalar));

    int64_t items = *productOf(header.shape), components = *productOf(to.shape);
    int64_t fromBytes = scalarSize(from.scalar), toBytes = scalarSize(to.scalar);
    for (int64_t item = 0; item < items; ++item) {
      const char *input = source + placeInFile(item) * header.itemBytes + from.offset;
      char *output = destination + item * destinationItemBytes + to.offset;
      for (int64_t i = 0; i < components; ++i, input += fromBytes, output += toBytes) {
        char scalar[8];
        std::memcpy(scalar, input, fromBytes);
        if (from.isBigEndian)
          std::reverse(scalar, scalar + fromBytes);
        if (from.scalar == to.scalar && to.scalar != ScalarKind::Bool)
          std::memcpy(output, scalar, toBytes);
        else if (!storeScalar(to.scalar, output, loadScalar(from.scalar, scalar)))
          return refuse("the file's value{}{}{} is {}, which does not fit in {}", formatIndex(item, header.shape),
                        field, formatIndex(i, to.shape), formatScalar(from.scalar, scalar), scalarName(to.scalar));
      }
    }
    return llvm::Error::success();
  }

  int64_t placeInFile(int64_t item) const {
    if (!header.isColumnMajor)
      return item;
    int64_t place = 0;
    for (int64_t extent : llvm::reverse(header.shape)) {
      place = place * extent + item % extent;
      item /= extent;
    }
    return place;
  }
};

llvm::Error convertStructs(const Converter &converter, const ValueType &type, const ModuleInterface &module) {
  const std::vector<NpyField> &fields = converter.header.fields;
  std::vector<Leaf> leaves = leavesOf(type, module);
  for (const NpyField &field : fields)
    if (std::ranges::find(leaves, field.path, &Leaf::path) == leaves.end())
      return refuse("the file has a field '{}', but {} does not", field.path, spell(type, module));
  for (const Leaf &leaf : leaves) {
    auto field = std::ranges::find(fields, leaf.path, &Leaf::path);
    if (field == fields.end())
      return refuse("the file lacks the field '{}' of {}", leaf.path, spell(type, module));
    if (field->shape != leaf.shape)
      return refuse("the file's field '{}' has the shape {}, not {}", leaf.path, formatShape(field->shape),
                    formatShape(leaf.shape));
    RETURN_IF_ERROR(converter.convert(*field, leaf));
  }
  return llvm::Error::success();
}

llvm::Error checkShape(const Shape &found, size_t rank, const Shape &lastAxes) {
  if (found.size() == rank + lastAxes.size() && llvm::equal(llvm::drop_begin(found, rank), lastAxes))
    return llvm::Error::success();
  std::vector<std::string> wanted(rank, "_");
  for (int64_t extent : lastAxes)
    wanted.push_back(std::to_string(extent));
  return refuse("the file has the shape {}, not ({}{})", formatShape(found), fmt::join(wanted, ", "),
                wanted.size() == 1 ? "," : "");
}

} // namespace

llvm::Expected<HostArray> readNpy(const std::string &path, const ValueType &type, size_t rank,
                                  const ModuleInterface &module) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return refuse("cannot read the file: {}", file.getError().message());
  llvm::StringRef data = (*file)->getBuffer();
  NpyHeader header;
  RETURN_IF_ERROR(consumeNpyHeader(data).moveInto(header));

  const NpyField &first = header.fields.front();
  bool holdsStructs = !first.path.empty();
  bool holdsStructBytes = type.structIndex && !holdsStructs && first.scalar == ScalarKind::U8;
  if (holdsStructs != type.structIndex.has_value() && !holdsStructBytes)
    return refuse("the file holds {}, not {}", holdsStructs ? "structs" : scalarName(first.scalar),
                  spell(type, module));
  RETURN_IF_ERROR(checkShape(header.shape, rank, holdsStructBytes ? Shape{sizeOf(type, module)} : type.shape));

  HostArray array;
  RETURN_IF_ERROR(HostArray::zeros(type, llvm::ArrayRef(header.shape).take_front(rank).vec(), module).moveInto(array));
  ScalarKind scalar = holdsStructBytes ? ScalarKind::U8 : type.scalar;
  Converter converter{header, data.data(), array.data(), holdsStructs ? sizeOf(type, module) : scalarSize(scalar)};
  RETURN_IF_ERROR(holdsStructs ? convertStructs(converter, type, module)
                               : converter.convert(first, {"", scalar, {}, 0}));
  return array;
}

std::string formatNpy(const HostArray &array) {
  const ValueType &type = array.type();
  if (type.structIndex || type.scalar != ScalarKind::BF16)
    return formatNpyHeader(type, array.shape(), array.module()).append(array.data(), array.bytes());
  std::string file = formatNpyHeader({std::nullopt, ScalarKind::F32, {}}, array.shape(), array.module());
  // A bf16 is the upper half of an f32.
  for (int64_t offset = 0; offset < array.bytes(); offset += 2)
    file.append(2, '\0').append(array.data() + offset, 2);
  return file;
}

} // namespace kernelc::run
