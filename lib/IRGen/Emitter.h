/// From the typed tree to IR.
#pragma once

#include "Slots.h"
#include "TileBuilder.h"
#include "kernelc/Support/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"

namespace kernelc::irgen {

/// Emits the storages, the kernels, and the functions that those reach.
class ModuleEmitter {
public:
  ModuleEmitter(mlir::MLIRContext &context, DiagnosticEngine &diagnostics)
      : diagnostics(diagnostics), builder(&context) {}

  mlir::OwningOpRef<mlir::ModuleOp> emit(const sema::Module &module, llvm::StringRef fileName);

  /// Also sees to it that the function is emitted.
  mlir::StringAttr symbolOf(const sema::Function &function, sema::DerivativeOrder order);
  static std::string symbolOf(const sema::Storage &storage);
  /// Counts the values that are passed through branches and loops. Past the limits, reports an error and says no.
  bool admitRegion(SourceLoc loc, int64_t depth, size_t values);
  bool hasFailed() const { return diagnostics.hasErrors(); }

private:
  void emitStorage(const sema::Storage &storage);
  void emitKernels(const sema::Kernel &kernel);
  void emitNative(const sema::Function &function, mlir::StringAttr symbol);

  DiagnosticEngine &diagnostics;
  ScalarBuilder builder;
  /// By function and `DerivativeOrder::count`.
  llvm::MapVector<std::pair<const sema::Function *, unsigned>, mlir::StringAttr> symbols;
  llvm::StringMap<unsigned> instanceCounts;
  int64_t regionValues = 0;
};

/// Where a value lies, so that only the scalars that are needed get read or written.
struct Place {
  /// One of the positions that a run-time index may choose. The condition is null if there is only one.
  struct Choice {
    Value condition;
    Slot first;
  };

  sema::Type type = nullptr;
  /// In slots.
  llvm::SmallVector<Choice, 1> choices = {};
  /// Or else in memory. A struct lies `byteOffset` into the record that the indices give.
  Value view = {};
  Values indices = {};
  int64_t byteOffset = 0;
};

/// A scalar stands for every element.
inline Value elementOf(const Values &values, size_t index) { return values[values.size() == 1 ? 0 : index]; }

/// Emits one function or kernel.
///
/// Control flow stays structured, so `break`, `continue` and `return` cannot jump. They set flags instead: `skip`
/// guards the statements that follow, and `stop` ends the innermost loop.
class FunctionEmitter {
public:
  /// Starts at the insertion point of `builder`.
  FunctionEmitter(ModuleEmitter &module, ScalarBuilder &builder, const sema::Function &function,
                  sema::DerivativeOrder order = {})
      : module(module), builder(builder), function(function), order(order), slots(builder), tiles(builder),
        indexKind(function.indexType->scalar) {}

  void emitFunction(mlir::StringAttr symbol);
  /// With a derivative, emits the kernel from which passes make that one.
  void emitKernel(const sema::Kernel &kernel, const sema::Derivative *derivative);

private:
  using Emit = llvm::function_ref<void()>;
  using EmitValues = llvm::function_ref<Values()>;

  /// The flags of a function's body or of one trip of a loop.
  struct Frame {
    Slot skip = 0;
    /// Whether any statement will look at `skip`.
    bool isSkipRead = false;
    /// Only in a loop that has a `break` or a `return`.
    std::optional<Slot> stop;
  };

  /// Counts from `first` to `limit` in steps of one. With no `step`, that count is the loop's counter.
  struct Trips {
    Scalar first;
    Scalar limit;
    Scalar begin;
    Scalar end;
    std::optional<Scalar> step;
    /// Whether the step is positive.
    Value ascends;
  };

  // EmitFunction.cpp
  Slot declare(const sema::Variable &variable);
  void declareArguments(mlir::Block &block, const sema::Variable &variable);
  void addArguments(mlir::Block &block, Slot first, sema::Type type, SourceLoc loc);
  void shapeParameter(const sema::Parameter &parameter);
  void appendComponentExtents(Values &extents, sema::Type array);
  void checkWholeBlocks(const sema::Kernel::Axis &axis, Value end, unsigned block);
  void bindExtentNames(const sema::Function &owner);
  Values emitParameterExtents(const sema::Parameter &parameter);
  Scalar emitLaunchValue(const sema::Expr &expr, llvm::StringRef text);
  void checkLaunchArithmetic(sema::Op op, llvm::ArrayRef<Scalar> operands);
  void checkFitsIndex(Scalar value, const llvm::Twine &what);
  /// Returns its body.
  mlir::Block *emitGrid(const sema::Kernel &kernel);
  void emitBody();
  Values call(const sema::Function &callee, llvm::ArrayRef<Values> arguments);
  /// Checks no extents, and ignores an `adjoint fn`.
  Values callBody(const sema::Function &callee, llvm::ArrayRef<Values> arguments);
  void checkArgumentExtents(const sema::Function &callee, llvm::ArrayRef<Values> arguments);
  void checkExtent(Value view, unsigned axis, const sema::Expr &wanted, const llvm::Twine &what);

  // EmitDerivatives.cpp
  /// Adds the derivative's own arguments, and returns the slot of each shadow.
  llvm::SmallVector<Slot> declareShadows(mlir::Block &block, const sema::Derivative &derivative);
  void shapeShadow(const sema::Derivative::Shadow &shadow, Slot slot);
  /// From here on, the parameter is seen together with its shadow.
  void joinShadow(const sema::Derivative::Shadow &shadow, Slot slot);
  Value pairWithGradient(Value view, const sema::FromAddress &node, mlir::ValueRange extents);
  Values emitLeaf(const sema::Expr &expr, const sema::Detach &);
  Values callWithAdjoint(const sema::Function &callee, llvm::ArrayRef<Values> arguments);
  Values callGradient(const sema::Function &callee, llvm::ArrayRef<Values> arguments, unsigned times);

  // EmitExprs.cpp
  Values emit(const sema::Expr &expr);
  Scalar emitScalar(const sema::Expr &expr) { return {emit(expr).front(), expr.type->scalar}; }
  /// Then moves to the location of `expr`.
  llvm::SmallVector<Values> emitOperands(const sema::Expr &expr, size_t skipped = 0);
  /// `first` is the value of the first operand; see `leftSpine`.
  Values emitLink(const sema::Expr &expr, Values first);
  Values emitReduction(const sema::Expr &expr, sema::Op op, llvm::ArrayRef<Value> terms);
  Values emitOperation(const sema::Expr &expr, sema::Op op, llvm::ArrayRef<Values> operands);
  Values emitLeaf(const sema::Expr &expr, const sema::Constant &constant);
  Values emitLeaf(const sema::Expr &expr, const sema::StorageRef &ref);
  Values emitLeaf(const sema::Expr &expr, const sema::Compose &);
  Values emitLeaf(const sema::Expr &expr, const sema::Call &node);
  Values emitLeaf(const sema::Expr &expr, const sema::Print &print);
  Values emitLeaf(const sema::Expr &expr, const sema::Assert &assertion);
  /// Every other leaf is a place.
  template <typename Node>
  Values emitLeaf(const sema::Expr &expr, const Node &) {
    return load(emitPlace(expr));
  }

  // EmitArrays.cpp
  Values emitLeaf(const sema::Expr &expr, const sema::Subscript &subscript);
  Values emitLeaf(const sema::Expr &expr, const sema::Extent &extent);
  Values emitLeaf(const sema::Expr &expr, const sema::Shaped &shaped);
  Values emitLeaf(const sema::Expr &expr, const sema::FromAddress &node);
  Values emitLeaf(const sema::Expr &expr, const sema::AddressOf &);
  Values emitLeaf(const sema::Expr &expr, const sema::LocalArray &);
  Values emitLeaf(const sema::Expr &expr, const sema::Atomic &atomic);
  Scalar extentOf(Value view, unsigned axis);
  /// A constant where the type has one.
  Scalar extentOf(Value view, sema::Type type, unsigned axis);
  /// Returns the index as an i32 or i64.
  Value checkIndex(Scalar index, Scalar extent, unsigned axis, llvm::StringRef name);
  /// Returns the start and the length.
  std::pair<Value, Value> emitRange(const sema::Expr &expr, unsigned axis, Value view);
  Value emitIndex(const sema::Expr &expr, unsigned axis, Value view);

  // EmitMaps.cpp
  Values emitLeaf(const sema::Expr &expr, const sema::MapOperation &node);
  Value emitMapView(const sema::Expr &expr, Scalar address, Scalar bytes);

  // EmitTextures.cpp
  Values emitLeaf(const sema::Expr &expr, const sema::Sample &);
  Values emitLeaf(const sema::Expr &expr, const sema::SurfaceWrite &);

  // EmitTiles.cpp
  Values emitLeaf(const sema::Expr &expr, const sema::Select &);
  Values emitLeaf(const sema::Expr &expr, const sema::Effect &effect);
  Values emitLeaf(const sema::Expr &expr, const sema::Each &) { return emitEach(expr, {}); }
  Values emitLeaf(const sema::Expr &expr, const sema::Combination &combination);
  Values emitLeaf(const sema::Expr &expr, const sema::TilePart &part);
  Values emitLeaf(const sema::Expr &expr, const sema::TileUpdate &update);
  Values emitLeaf(const sema::Expr &expr, const sema::TileOperation &) { return emitTileOperation(expr, {}); }
  Values emitEach(const sema::Expr &expr, llvm::ArrayRef<Values> operands);
  Values emitTileOperation(const sema::Expr &expr, llvm::ArrayRef<Values> operands);
  Values emitWindow(const sema::Expr &expr, llvm::ArrayRef<Value> operands);
  /// Returns the index as an i32.
  Value checkTileIndex(Scalar index, sema::Type tile, unsigned axis, llvm::StringRef name);
  /// One for each axis of the tile: null for a range, a checked i32, or a tile that is yet to be checked.
  llvm::SmallVector<Scalar> checkPartIndices(const sema::Expr &expr, const sema::TilePart &part,
                                             llvm::ArrayRef<Values> operands);

  // EmitPlaces.cpp
  Place emitPlace(const sema::Expr &expr);
  Place selectField(Place place, const sema::Member &member);
  Place selectComponent(Place place, const sema::Expr &expr);
  /// Of the element at `position` in row-major order.
  Values constantIndices(llvm::ArrayRef<int64_t> shape, size_t position);
  void forEachScalar(const Place &place, llvm::function_ref<void(Value view, mlir::ValueRange indices)> visit);
  Values load(const Place &place);
  void store(const Place &place, mlir::ValueRange values);
  void emitStmt(const sema::Assign &assign, const sema::Stmt &stmt);

  // EmitStmts.cpp
  void emitStatements(llvm::ArrayRef<const sema::Stmt *> statements);
  void emitUnlessSkipped(llvm::ArrayRef<const sema::Stmt *> statements);
  void declareAhead(llvm::ArrayRef<const sema::Stmt *> piece);
  void emitStmt(const sema::Stmt &stmt);
  void emitStmt(const sema::Declare &declaration, const sema::Stmt &stmt);
  void emitStmt(const sema::Evaluate &evaluate, const sema::Stmt &stmt);
  /// `rest` continues the side that falls through.
  void emitStmt(const sema::If &choice, const sema::Stmt &stmt, llvm::ArrayRef<const sema::Stmt *> rest = {});
  void emitStmt(const sema::Break &, const sema::Stmt &stmt);
  void emitStmt(const sema::Continue &, const sema::Stmt &stmt);
  void emitStmt(const sema::Return &exit, const sema::Stmt &stmt);
  /// Raises the flags that end the current trip or function, or sets them to the flag in `onlyIf`.
  void leave(std::optional<Slot> onlyIf, bool stopsLoop);
  void branch(SourceLoc loc, Value condition, llvm::ArrayRef<const sema::Stmt *> whenTrue,
              llvm::ArrayRef<const sema::Stmt *> whenFalse);
  /// An `scf.if` whose results are the values of its sides, followed by the slots that they write.
  Values branch(SourceLoc loc, Value condition, EmitValues whenTrue, EmitValues whenFalse);

  // EmitLoops.cpp
  void emitStmt(const sema::While &loop, const sema::Stmt &stmt);
  void emitStmt(const sema::For &loop, const sema::Stmt &stmt);
  Trips emitTrips(const sema::For &loop);
  Scalar countTrips(const Trips &trips);
  void bindCounter(const sema::For &loop, const Trips &trips, Scalar trip, bool isInductionVariable);
  void emitCountedLoop(const sema::For &loop, const Trips &trips, SourceLoc loc);
  /// `counter` is carried too. `condition` is given the flag that is true until a `break` or `return`, if any.
  void emitWhileLoop(const sema::Loop &loop, SourceLoc loc, std::optional<Slot> counter,
                     llvm::function_ref<Value(Value)> condition, Emit startTrip);
  llvm::SmallVector<Slot> carriedSlots(const sema::Loop &loop);
  Values readAll(llvm::ArrayRef<Slot> carried);
  void receive(llvm::ArrayRef<Slot> carried, mlir::ValueRange values);
  void emitTrip(const sema::Loop &loop, std::optional<Slot> stop);

  ModuleEmitter &module;
  ScalarBuilder &builder;
  const sema::Function &function;
  sema::DerivativeOrder order;
  Slots slots;
  TileBuilder tiles;
  ScalarKind indexKind;
  llvm::DenseMap<const sema::Variable *, Slot> variables;
  /// For the views that are parameters: their extents as the signature has them, which analyses can relate.
  llvm::DenseMap<Value, Values> declaredExtents;
  Frame frame;
  Slot result = 0;
  /// Set by a `return` in a loop, for the loops around that one.
  Slot hasReturned = 0;
  int64_t regionDepth = 0;
  /// While a grid bound or an extent is emitted into a kernel's prologue: its text.
  llvm::StringRef launchText;
};

} // namespace kernelc::irgen
