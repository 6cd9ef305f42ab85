/// An argument or a result, in the host's memory.
#pragma once

#include "Scalars.h"

#include <memory>

namespace kernelc::run {

using Shape = std::vector<int64_t>;

/// As NumPy prints it: `(3,)`, `(2, 3)`.
std::string formatShape(const Shape &shape);

/// Nothing if it overflows, or would without its zeros.
std::optional<int64_t> productOf(const Shape &shape, int64_t factor = 1);

/// A field that is no struct.
struct Leaf {
  /// `inner.pos`; empty where the whole value is no struct.
  std::string path;
  ScalarKind scalar;
  Shape shape;
  int64_t offset;
};

std::vector<Leaf> leavesOf(const ValueType &type, const ModuleInterface &module);

/// Row-major. A value is an array of rank 0.
class HostArray {
public:
  HostArray() = default;
  static llvm::Expected<HostArray> zeros(const ValueType &type, const Shape &extents, const ModuleInterface &module);
  llvm::Expected<HostArray> clone() const;

  const ModuleInterface &module() const { return *owner; }
  const ValueType &type() const { return elementType; }
  const Shape &extents() const { return ownExtents; }
  /// The extents, and then the axes of a vector or matrix.
  Shape shape() const;
  char *data() { return memory.get(); }
  const char *data() const { return memory.get(); }
  int64_t bytes() const { return elementCount * elementBytes; }

  /// Floats are numbered in the order of their addresses.
  int64_t floatCount() const { return elementCount * std::ssize(floats); }
  ScalarKind floatKind(int64_t number) const { return floats[number % floats.size()].kind; }
  double getFloat(int64_t number) const { return double(loadScalar(floatKind(number), data() + floatOffset(number))); }
  /// Rounds. Returns false if the value is out of the type's range.
  bool setFloat(int64_t number, double value) {
    return storeScalar(floatKind(number), data() + floatOffset(number), value);
  }
  /// What follows the array's name to select the float: `[2].pos[1]`.
  std::string floatPath(int64_t number) const;

private:
  struct Float {
    ScalarKind kind;
    int64_t offset;
    std::string path;
  };
  struct Free {
    void operator()(char *pointer) const { std::free(pointer); }
  };

  int64_t floatOffset(int64_t number) const {
    return number / std::ssize(floats) * elementBytes + floats[number % floats.size()].offset;
  }

  const ModuleInterface *owner = nullptr;
  ValueType elementType;
  Shape ownExtents;
  int64_t elementCount = 0;
  int64_t elementBytes = 0;
  /// Those of one element.
  std::vector<Float> floats;
  std::unique_ptr<char, Free> memory;
};

/// `[1, 2]` for the sixth element of shape (2, 3); empty for rank 0.
std::string formatIndex(int64_t number, const Shape &shape);

} // namespace kernelc::run
