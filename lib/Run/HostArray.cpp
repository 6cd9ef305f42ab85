#include "HostArray.h"

#include "Errors.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace kernelc::run {

std::string formatShape(const Shape &shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::string formatIndex(int64_t number, const Shape &shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; number /= shape[axis])
    index[axis] = number % shape[axis];
  return shape.empty() ? "" : fmt::format("[{}]", fmt::join(index, ", "));
}

std::optional<int64_t> productOf(const Shape &shape, int64_t factor) {
  for (int64_t extent : shape)
    if (extent != 0 && __builtin_mul_overflow(factor, extent, &factor))
      return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : factor;
}

std::vector<Leaf> leavesOf(const ValueType &type, const ModuleInterface &module) {
  if (!type.structIndex)
    return {{"", type.scalar, type.shape, 0}};
  std::vector<Leaf> leaves;
  for (const FieldInterface &field : module.structs[*type.structIndex].fields)
    for (const Leaf &leaf : leavesOf(field.type, module))
      leaves.push_back({field.name + (leaf.path.empty() ? "" : ".") + leaf.path, leaf.scalar, leaf.shape,
                        field.offset + leaf.offset});
  return leaves;
}

llvm::Expected<HostArray> HostArray::zeros(const ValueType &type, const Shape &extents, const ModuleInterface &module) {
  HostArray array;
  array.owner = &module;
  array.elementType = type;
  array.ownExtents = extents;
  array.elementBytes = sizeOf(type, module);
  // `new` would abort where the user asks for too much.
  if (std::optional<int64_t> bytes = productOf(extents, array.elementBytes))
    array.memory.reset(static_cast<char *>(std::calloc(std::max<int64_t>(*bytes, 1), 1)));
  if (!array.memory)
    return refuse("there is not enough memory for the shape {}", formatShape(extents));
  array.elementCount = *productOf(extents);

  for (const Leaf &leaf : leavesOf(type, module))
    for (int64_t i = 0; isFloating(leaf.scalar) && i < *productOf(leaf.shape); ++i)
      array.floats.push_back({leaf.scalar, leaf.offset + i * scalarSize(leaf.scalar),
                              (leaf.path.empty() ? "" : ".") + leaf.path + formatIndex(i, leaf.shape)});
  return array;
}

llvm::Expected<HostArray> HostArray::clone() const {
  llvm::Expected<HostArray> copy = zeros(elementType, ownExtents, *owner);
  if (copy)
    std::memcpy(copy->data(), data(), bytes());
  return copy;
}

Shape HostArray::shape() const {
  Shape result = ownExtents;
  llvm::append_range(result, elementType.shape);
  return result;
}

std::string HostArray::floatPath(int64_t number) const {
  return formatIndex(number / std::ssize(floats), ownExtents) + floats[number % floats.size()].path;
}

} // namespace kernelc::run
