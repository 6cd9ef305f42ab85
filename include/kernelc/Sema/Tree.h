/// The typed tree. Names are resolved, every conversion is explicit, and each function exists once for each set of
/// generic arguments. A value is its list of scalars, so that a few nodes cover all of the vector and matrix algebra:
/// `a @ b` is a `Reduction` of the product of two `Shuffle`s.
#pragma once

#include "kernelc/Sema/Type.h"
#include "kernelc/Syntax/Tree.h"

#include <functional>
#include <variant>

namespace kernelc::sema {

struct Expr;
struct Stmt;
struct Function;

/// The bits of each scalar of a constant, zero-extended.
using Scalars = llvm::SmallVector<uint64_t, 2>;

struct Variable {
  enum class Kind : uint8_t { Let, Var, Parameter, Extent, Counter, GridIndex };

  Kind kind;
  llvm::StringRef name;
  SourceLoc loc;
  Type type;
  /// How many loops enclose its declaration.
  unsigned loopDepth = 0;
};

/// A `global`, or a constant table.
struct Storage {
  llvm::StringRef name;
  llvm::StringRef doc;
  SourceLoc loc;
  /// An array, which is mutable for a global.
  Type type;
  /// Of a table.
  Scalars contents;
};

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

/// An operation on scalars. Operands have one type, except for the count of a shift.
enum class Op : uint8_t {
  // clang-format off
  Add, Sub, Mul, Div, Rem, And, Or, Xor, ShiftLeft, ShiftRight,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  Negate, Not, Convert, Bitcast, Abs, Min, Max, Popcount, Clz, Ctz,
  Floor, Ceil, Round, Trunc, Sqrt, Rsqrt, Cbrt, Exp, Exp2, Expm1, Log, Log2, Log1p, Pow,
  Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Erf, Fma,
  // clang-format on
};

inline bool isComparison(Op op) { return op >= Op::Equal && op <= Op::GreaterEqual; }
inline bool isShift(Op op) { return op == Op::ShiftLeft || op == Op::ShiftRight; }

/// What has been reported as wrong.
struct Invalid {};

/// A number that has no type yet. Like `Invalid` and `Deferred`, it is not part of a checked module.
struct Literal {
  /// Set for an integer, in `Literal::integerBits` bits.
  std::optional<llvm::APInt> integer;
  double real = 0;
  /// The text of a float that has seen no arithmetic, so that it is rounded only once.
  llvm::StringRef digits;
  /// Whether an integer division dropped a remainder on the way, as in `1 / 2`.
  bool isTruncated = false;

  static constexpr unsigned integerBits = 128;
};

/// An expression whose type comes from literals alone, like `c ? 1 : 0` or `1 << k`. It is built once the context
/// has chosen a scalar type, or for a tile like `full<4>(1)` a tile type.
struct Deferred {
  std::function<const Expr *(Type)> build;
  /// Of the deferred expressions that `build` builds in turn.
  unsigned depth = 0;
};

struct Constant {
  Scalars scalars;
};

struct VariableRef {
  const Variable *variable;
};

struct StorageRef {
  const Storage *storage;
};

/// Applies `op` per element; a scalar operand stands for every element.
struct Operation {
  Op op;
};

/// Folds each run of consecutive scalars, from left to right, into one scalar of the result.
struct Reduction {
  Op op;
};

/// Picks scalars of its operand.
struct Shuffle {
  std::vector<unsigned> indices;
};

/// The scalars of all operands, one after the other.
struct Compose {};

/// Operands: the condition, and two values of which only one is evaluated.
struct Conditional {};

struct Field {
  const Member *member;
};

/// An element of a vector or a row of a matrix. Operands: the value and the index.
struct Component {
  /// For the message of a fault.
  std::string baseName;
  unsigned axis = 0;
};

/// An element or a view of its operand, which is an array.
struct Subscript {
  /// An index, which is `begin`, or a range, of which either end may be absent.
  struct Selector {
    bool isRange = false;
    const Expr *begin = nullptr;
    const Expr *end = nullptr;
  };
  std::vector<Selector> selectors;
  /// For the message of a fault.
  std::string baseName;
};

/// An extent of its operand.
struct Extent {
  unsigned axis;
};

/// Its operand, an array, which is checked to have these extents. A null one is not checked.
struct Shaped {
  std::vector<const Expr *> extents;
};

/// Operands: the address, then the extents.
struct FromAddress {
  /// From `adjoint:`; both are null without it.
  const Expr *gradientAddress = nullptr;
  Type gradientType = nullptr;
};

struct AddressOf {};

/// A new local array. Its operands, if it has any, are its elements in memory order.
struct LocalArray {};

struct Call {
  const Function *callee;
  /// Whether a function of scalars is applied per element, like an `Operation`.
  bool isPerElement = false;
  /// How many `grad(…)` stand around the callee.
  unsigned gradientOrder = 0;
};

struct Detach {};

/// Operands: a place in memory, the expected value of a `CompareAndSwap`, and the value.
struct Atomic {
  enum class Kind : uint8_t { Add, Min, Max, And, Or, Xor, Exchange, CompareAndSwap };
  Kind kind;
};

/// The scalars of the operands stand between the texts.
struct Print {
  std::vector<std::string> texts;
};

struct Assert {
  std::string message;
};

/// Operands: the condition, and two scalars, which are both evaluated.
struct Select {};

/// A statement where an expression is needed.
struct Effect {
  const Stmt *stmt;
};

/// Evaluates its operands, and then `value` for each element of `shape`. It gives a tile for each scalar of `value`.
struct Each {
  Shape shape;
  /// What stands for each operand in `value`: an element of a tile, which is broadcast, or the whole of anything else.
  std::vector<const Variable *> elements;
  const Expr *value = nullptr;
};

/// A reduction or a scan of its operand, a tile, by `value`.
struct Combination {
  bool isScan = false;
  /// Absent for the whole tile.
  std::optional<unsigned> axis;
  const Variable *earlier = nullptr;
  const Variable *later = nullptr;
  const Expr *value = nullptr;
};

/// A part of a tile, by NumPy's rules. Operands: the tile, then the indices, which are scalars or tiles.
struct TilePart {
  struct Range {
    int64_t begin;
    int64_t length;
  };
  /// For each axis of the tile; absent for one that has an index.
  std::vector<std::optional<Range>> ranges;
  /// The axes of the result that come from tiles of indices.
  unsigned firstIndexAxis = 0;
  unsigned indexRank = 0;
  /// For the message of a fault.
  std::string baseName;
};

/// A tile with a part replaced. Operands: those of the part, whose indices are scalars, then what is broadcast to it.
struct TileUpdate {
  TilePart part;
};

/// A built-in on whole tiles. Its operands are those of the call; a `Load` with offsets ends in the fill value.
struct TileOperation {
  enum class Kind : uint8_t {
    // clang-format off
    Load, Store, Accumulate, Iota, Transpose, Reshape, Gather, ScatterAdd, Sort, Argsort, MatrixProduct,
    Sum, Product, Min, Max, ArgMin, ArgMax, Any, All,
    // clang-format on
  };
  Kind kind;
  std::optional<unsigned> axis = {};
  /// For the message of a fault.
  std::string baseName = {};
};

/// Operands: the map, then any key, slot or cursor, then any value. `FromAddress` has an address and a size in bytes.
struct MapOperation {
  enum class Kind : uint8_t {
    // clang-format off
    FromAddress, Slots, Insert, TryInsert, GetOrInsert, Assign, Add, Merge, Find, Get, Contains, Erase, Count, Slot, Reset,
    // clang-format on
    /// A cursor over the values of a key, which is zero past the last one.
    FirstValue,
    /// The value at a cursor, and the next cursor.
    NextValue,
  };
  Kind kind;
  /// For the message of a fault.
  std::string baseName = {};
  /// Of a `Merge`: what replaces the stored value.
  const Variable *stored = nullptr;
  const Variable *given = nullptr;
  const Expr *merged = nullptr;
};

/// Operands: the texture and the coordinates.
struct Sample {};

/// Operands: the surface, an index for each axis, and the texel, which is dropped if it lies outside.
struct SurfaceWrite {};

using Operands = llvm::SmallVector<const Expr *, 3>;

struct Expr {
  using Node = std::variant<Invalid, Literal, Deferred, Constant, VariableRef, StorageRef, Operation, Reduction,
                            Shuffle, Compose, Conditional, Field, Component, Subscript, Extent, Shaped, FromAddress,
                            AddressOf, LocalArray, Call, Detach, Atomic, Print, Assert, Select, Effect, Each,
                            Combination, TilePart, TileUpdate, TileOperation, MapOperation, Sample, SurfaceWrite>;

  SourceLoc loc;
  Type type;
  Node node;
  Operands operands;

  template <typename Kind>
  const Kind *as() const {
    return std::get_if<Kind>(&node);
  }
  /// What is left once fields and components are stripped off: of `a[i].pos.x`, the element `a[i]`.
  const Expr &wholeValue() const;
};

/// A flat chain of operators, which may be very long, is a tree that leans left. This lists it from the leftmost
/// operand up to `root`: each node after the first has the one before as its first operand, and is an `Operation`, a
/// `Reduction`, a `Shuffle`, a `Conditional`, an `Each` or a `TileOperation`. Walking the list takes no stack.
llvm::SmallVector<const Expr *> leftSpine(const Expr &root);

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

/// The ways in which control may leave a statement.
struct Flow {
  bool fallsThrough = true;
  bool breaks = false;
  bool continues = false;
  bool returns = false;

  bool mayExit() const { return breaks || continues || returns; }
  /// This, followed by `next`.
  Flow then(Flow next) const;
  /// This or `other`.
  Flow either(Flow other) const;
};

struct Block {
  std::vector<const Stmt *> statements;
  Flow flow;
};

/// Several variables take a tuple apart; a null one drops its part.
struct Declare {
  std::vector<const Variable *> variables;
  const Expr *value;
};

struct Assign {
  const Expr *place;
  /// The operator of `+=` and its like.
  std::optional<Op> op;
  const Expr *value;
};

struct Evaluate {
  const Expr *expr;
};

struct If {
  const Expr *condition;
  Block whenTrue;
  Block whenFalse;
};

struct Loop {
  Block body;
  /// The variables from outside that the body assigns.
  std::vector<const Variable *> carried;
};

struct While : Loop {
  const Expr *condition = nullptr;
};

struct For : Loop {
  const Variable *counter = nullptr;
  /// Of the counter's type.
  const Expr *begin = nullptr;
  const Expr *end = nullptr;
  /// Of any integer type; null for 1.
  const Expr *step = nullptr;
};

struct Break {};
struct Continue {};

struct Return {
  const Expr *value = nullptr;
};

struct Stmt {
  using Node = std::variant<Declare, Assign, Evaluate, If, While, For, Break, Continue, Return>;

  SourceLoc loc;
  Node node;
  Flow flow;
};

//===----------------------------------------------------------------------===//
// Functions and modules
//===----------------------------------------------------------------------===//

struct Parameter {
  /// With neither `binds` nor `value`, any extent will do.
  struct Extent {
    const Variable *binds = nullptr;
    const Expr *value = nullptr;
    /// As in `ExtentInterface`.
    std::string text;
    /// A measure of the work in `value`.
    int64_t tokenCount = 1;
  };

  const Variable *variable;
  std::vector<Extent> extents;
};

/// How often code may yet be differentiated in reverse. An adjoint may call its own function, which has that adjoint,
/// and so on; the chain ends where no derivative is left to need it.
struct DerivativeOrder {
  /// Code grows by a factor with each derivative, so only recursion gets this far.
  static constexpr unsigned highest = 32;

  /// A kernel starts at one whether it has `@grad` or not, so that its derivative is made from the same code.
  unsigned count = 1;

  DerivativeOrder inGradient(unsigned times = 1) const { return {std::min(count + times, highest)}; }
  DerivativeOrder inAdjoint() const { return {count - 1}; }
  bool usesAdjoints() const { return count > 0; }
};

/// An instance of a `fn`, or the common part of a kernel.
struct Function {
  struct CallSite {
    const Function *callee;
    SourceLoc loc;
    /// More than one for a call per element.
    int64_t count;
    unsigned gradientOrder;
  };
  struct Local {
    SourceLoc loc;
    int64_t bytes;
  };

  llvm::StringRef name;
  SourceLoc loc;
  std::vector<Parameter> parameters;
  Type result = nullptr;
  /// The type of extents.
  Type indexType = nullptr;
  Block body;
  bool isBuiltin = false;
  /// How many instances of the same `fn` came before.
  unsigned instanceNumber = 0;
  /// A native function has sections in place of a body.
  bool isNative = false;
  llvm::ArrayRef<Section> sections;
  /// Its `adjoint fn`.
  const Function *adjoint = nullptr;
  /// What each generic parameter is: a type, or where that is null a size.
  std::vector<std::tuple<llvm::StringRef, Type, int64_t>> generics;

  std::vector<CallSite> calls;
  /// The calls that `map`, `reduce` and `scan` make, once more.
  std::vector<CallSite> elementCalls;
  std::optional<SourceLoc> firstTile;
  std::vector<Local> localArrays;
  /// About how many scalar operations it has, without those of its callees.
  int64_t operations = 0;

  /// Whether a caller has to check the extents of an argument.
  bool constrainsExtents() const;
  /// For any target.
  bool hasSection(Section::Kind kind) const;
  /// Whether it has a replay, but with no text for any target.
  bool hasEmptyReplay() const;
  /// The body, replay or adjoint that runs on a target. Null if there is none, and for an empty replay.
  const Section *sectionFor(Section::Kind kind, Target target) const;
  /// The name, unique in the module, of the C++ function through which kernels run a section.
  std::string entryName(Section::Kind kind) const;
};

/// What `@grad` or `@jvp` adds to a kernel.
struct Derivative {
  enum class Mode : uint8_t { Reverse, Forward };

  /// A gradient buffer or a tangent.
  struct Shadow {
    unsigned parameter;
    std::string name;
    Type type;
  };

  Mode mode;
  std::string name;
  std::vector<Shadow> shadows;
  /// Differs from the names of all parameters.
  std::string residualsName;
};

struct Kernel : Function {
  struct Axis {
    const Variable *index;
    /// Of any integer type.
    const Expr *begin;
    const Expr *end;
    std::string beginText;
    std::string endText;
  };

  llvm::StringRef doc;
  syntax::KernelAttributes attributes;
  std::vector<Axis> grid;
  std::optional<unsigned> block;
  std::optional<unsigned> warps;
  std::optional<unsigned> stages;
  std::optional<Derivative> grad;
  std::optional<Derivative> jvp;
};

/// Owns a typed tree. Names and doc comments point into the source text and the syntax trees.
struct Module {
  TypeTable types;
  std::deque<Storage> storages;
  std::deque<Function> functions;
  std::deque<Kernel> kernels;

  std::deque<Expr> expressions;
  std::deque<Stmt> statements;
  std::deque<Variable> variables;
};

} // namespace kernelc::sema
