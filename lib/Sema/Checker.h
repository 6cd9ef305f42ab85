/// Resolves names and checks types.
///
/// Constants and types are checked when they are first named. A function's signature is checked at its first call and
/// its body later, from a queue, so a long chain of calls takes no stack.
#pragma once

#include "Evaluator.h"
#include "ExprBuilder.h"
#include "Scope.h"
#include "kernelc/Support/Limits.h"
#include "kernelc/Support/Suggestion.h"
#include "kernelc/Syntax/Program.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

namespace kernelc {
struct HeaderItem;
struct HeaderItems;
} // namespace kernelc

namespace kernelc::sema {

enum class Progress : uint8_t { Unchecked, Checking, Checked };

/// An item, and what has been found out about it.
struct Entity {
  const syntax::Item *item = nullptr;
  bool isBuiltin = false;
  /// From a C header. The item is then an empty constant or alias.
  const HeaderItem *imported = nullptr;
  /// From `-D`.
  const syntax::Expr *override = nullptr;
  Progress progress = Progress::Unchecked;
  /// Of a constant or a global.
  const Expr *value = nullptr;
  /// Of an alias or a struct.
  Type type = nullptr;
  /// Of a function.
  unsigned instanceCount = 0;
  Entity *adjoint = nullptr;
};

/// A type, or where that is null a size.
struct GenericArgument {
  Type type = nullptr;
  int64_t size = 0;

  auto operator<=>(const GenericArgument &) const = default;
};

/// A type as written. The extents of an array may be any integer expressions; that of a `_` is null.
struct Annotation {
  Type type = nullptr;
  std::vector<const Expr *> extents;
};

/// The state of checking one function, one kernel, or one other item.
struct Context {
  const Entity *entity = nullptr;
  /// Null for other items.
  Function *function = nullptr;
  const syntax::Callable *callable = nullptr;
  llvm::DenseMap<llvm::StringRef, GenericArgument> generics;
  /// The context of the first call.
  const Context *caller = nullptr;
  Origin origin;
  Annotation result;
  /// Whether the signature has been checked.
  bool isDeclared = false;
  Progress body = Progress::Unchecked;

  Scope scope;
  /// For each open loop, the variables from outside it that it assigns.
  std::vector<llvm::SetVector<const Variable *>> loops;
  /// Of the latest assignment and `for`: the only places where `map[key]` and `map.values(key)` can stand.
  const syntax::Expr *assignmentTarget = nullptr;
  const syntax::Expr *loopSource = nullptr;
};

/// A call. `values` are its arguments once they are checked.
struct CallSyntax : Use {
  llvm::ArrayRef<const syntax::Expr *> generics;
  llvm::ArrayRef<syntax::Argument> arguments;
  Operands values;
  /// As in `Call`.
  unsigned gradientOrder = 0;
};

/// Refuses recursion, and what is too large only once callees are counted.
void checkCallGraph(const Module &module, DiagnosticEngine &diagnostics);

class Checker : public ExprBuilder {
public:
  using ExprBuilder::ExprBuilder;

  void checkProgram(const syntax::Program &program, const HeaderItems &imported, const syntax::Tree &builtins);

private:
  friend class BuiltinChecker;
  friend class TileBuiltinChecker;

  /// Makes a context the current one, for as long as this lives.
  class Entered {
  public:
    Entered(Checker &checker, Context &context) : checker(checker), outer(checker.context) { checker.enter(&context); }
    ~Entered() { checker.enter(outer); }

  private:
    Checker &checker;
    Context *outer;
  };

  // CheckItems.cpp
  void enter(Context *next);
  bool shouldStop() const { return diagnostics.isSaturated() || isOverBudget(); }
  void declareItems(const syntax::Program &program);
  void applyOverrides(const syntax::Program &program);
  Entity *findEntity(llvm::StringRef name);
  const GenericArgument *findGeneric(llvm::StringRef name) const;
  /// Returns false if the entity is needed for its own definition.
  bool resolve(Entity &entity, SourceLoc usedAt);
  const Expr *checkConst(const Entity &entity, const syntax::Const &definition);
  const Expr *checkTable(const syntax::Item &item, const Expr *list);
  const Expr *checkGlobal(const syntax::Item &item, const syntax::Global &definition);
  Type checkStruct(const syntax::Item &item, const syntax::Struct &definition);
  Type resolveFieldType(const syntax::Expr &syntax);
  void checkUnique(llvm::ArrayRef<syntax::Identifier> names);

  // CheckImports.cpp
  void declareImports(const HeaderItems &imported);
  void resolveImport(Entity &entity, SourceLoc usedAt);
  Type importedType(const ValueType &type, SourceLoc usedAt);
  /// Returns false unless a header declares the name as something that the language lacks.
  bool reportNotImported(llvm::StringRef name, SourceLoc loc);

  // UnknownNames.cpp
  const Expr *reportUndeclared(llvm::StringRef name, SourceLoc loc, bool mustBeType);
  llvm::StringRef guessName(llvm::StringRef name, bool mustBeType);

  // CheckConstants.cpp
  /// Only where a constant is required are the user's functions evaluated.
  Evaluator makeEvaluator(bool entersUserFunctions);
  std::optional<Scalars> requireConstant(const Expr *value);
  std::optional<int64_t> requireSize(const syntax::Expr &syntax);
  std::optional<int64_t> knownInteger(const Expr *value, bool entersUserFunctions = false);
  /// Turns a call of a built-in on literals into a literal.
  const Expr *foldToLiteral(const Expr *call, llvm::ArrayRef<const Expr *> arguments);
  /// Refuses what a launcher could not compute, and folds what only the compiler can.
  const Expr *requireKnownAtLaunch(const Expr *value);
  /// The source text on one line.
  std::string spellSource(const syntax::Expr &syntax, bool substitutesConstants);

  // CheckTypes.cpp
  /// Null if the name is not that of a type.
  Type findType(const syntax::Name &name, SourceLoc loc);
  Type resolveVectorOrMatrix(const syntax::Name &name, SourceLoc loc);
  /// The extents of an array must be constant or `_`.
  Type resolveType(const syntax::Expr &syntax);
  Annotation resolveAnnotation(const syntax::Expr &syntax);
  /// Leaves the extents that are written in `syntax` unchecked and dynamic.
  Type resolveWithoutExtents(const syntax::Expr &syntax);
  Type resolveArrayType(const syntax::Index &index);
  Annotation resolveExtents(const syntax::Expr &syntax, Type type);
  /// The extent as it stands in a type, or nothing after an error.
  std::optional<int64_t> staticExtent(const Expr *extent);
  Type requireFixedShape(SourceLoc loc, Type array);
  Type indexType() { return function ? function->indexType : types.numeric(ScalarKind::I32); }

  // CheckFunctions.cpp
  Variable *declare(Variable::Kind kind, syntax::Identifier name, Type type);
  void checkKernel(const Entity &entity);
  void checkGrid(Kernel &kernel, const syntax::Kernel &syntax);
  /// Null after an error.
  const Function *instantiate(Entity &entity, const std::vector<GenericArgument> &generics, SourceLoc callLoc);
  Origin originOf(const Entity &entity, llvm::ArrayRef<GenericArgument> generics, SourceLoc callLoc);
  bool checkNotRecursive(const Entity &entity, SourceLoc callLoc);
  void checkSignature(Context &instance, const syntax::Function &definition);
  void checkParameters();
  void bindExtents(const syntax::Expr &type, Parameter &parameter);
  /// Returns the type with its constant extents.
  Type constrainExtents(const syntax::Expr &type, Parameter &parameter);
  void checkBody(Context &target);
  void checkQueuedBodies();

  // CheckCalls.cpp
  const Expr *checkNode(const syntax::Call &written, const syntax::Expr &syntax);
  const Expr *checkMethodCall(const syntax::Member &member, const syntax::Expr &syntax);
  /// For `user`, which takes the name of a function; null after an error. `arguments` are only for the places of
  /// errors.
  ElementBuilder findElementFunction(const syntax::Expr &name, llvm::StringRef user,
                                     llvm::ArrayRef<syntax::Argument> arguments);
  CallSyntax checkArguments(CallSyntax call);
  /// Puts the arguments in the order of `names`. Returns false after an error.
  bool matchArguments(CallSyntax &call, llvm::ArrayRef<llvm::StringRef> names);
  bool checkPositional(const CallSyntax &call);
  const Expr *callFunction(Entity &entity, CallSyntax call);
  const Expr *callInstance(Entity &entity, const std::vector<GenericArgument> &generics, CallSyntax call);
  const Expr *makeCall(SourceLoc loc, Call call, Type type, Operands arguments);
  void checkKnownExtents(const Function &callee, llvm::ArrayRef<const Expr *> arguments);
  const Expr *construct(Type type, CallSyntax call);
  const Expr *constructFromOne(Type type, const CallSyntax &call);
  const Expr *constructFromParts(Type type, const CallSyntax &call);

  // CheckDerivatives.cpp
  /// Of gradients and tangents: the same, but f32 for half floats.
  Type derivativeType(Type type);
  void checkDerivativeRequests(Kernel &kernel);
  Derivative checkDerivative(const Kernel &kernel, const syntax::DerivativeRequest &request, Derivative::Mode mode);
  /// Refuses a kernel or global that has the name of a C function of the derivative.
  void checkNameIsFree(const Kernel &kernel, llvm::StringRef suffix);
  /// Refuses a parameter that has the name of the gradient or tangent of `owner`.
  void checkShadowNameIsFree(llvm::StringRef prefix, llvm::StringRef owner);
  void attachAdjoint(const syntax::Item &item);
  bool checkAdjointSignature(const Function &primal, const Function &adjoint);
  /// Null unless this is `grad(…)`, with the built-in `grad`.
  const syntax::Call *asGradient(const syntax::Expr &syntax);
  const Expr *checkGradientCall(const syntax::Call &written, SourceLoc loc);
  const Expr *makeGradient(const Function &callee, CallSyntax call);
  const Expr *detach(SourceLoc loc, const Expr *value);

  // CheckNative.cpp
  void checkNative(const syntax::Function &definition);
  void checkNativeGradientNames();
  void checkPinnedBlock(Kernel &kernel, const syntax::Expr &size);

  // CheckTiles.cpp
  void checkTileAttributes(Kernel &kernel);
  /// Of `tile<T, …>` and `zeros<T, …>`, or with `element` of `load<…>` and its like.
  Type resolveTileType(SourceLoc loc, llvm::ArrayRef<const syntax::Expr *> arguments, Type element = nullptr);
  const Expr *constructTile(Type type, const CallSyntax &call);
  /// An integer, or a tile of integers.
  const Expr *asIndices(const Expr *value);
  const Expr *subscriptTile(const Expr *tile, const syntax::Index &index);
  std::optional<TilePart::Range> checkTileRange(const syntax::Selector &range, Type tile, unsigned axis);
  /// Of an array, where some of the indices are tiles.
  const Expr *subscriptByTiles(SourceLoc loc, const Subscript &subscript, const Expr *array);
  const Expr *elementAt(SourceLoc loc, llvm::StringRef name, llvm::ArrayRef<const Expr *> arrayAndIndices);
  void assignWithTiles(const syntax::Assignment &assignment, const Expr *place, const Expr *value, Block &block);
  /// Declares a variable for `value`, so that it is evaluated here and only once.
  const Expr *evaluateOnce(const Expr *value, Block &block);
  /// The same for what chooses a place.
  const Expr *evaluateIndicesOnce(const Expr *place, Block &block);
  const Expr *scatter(const Expr *place, std::optional<Op> op, const Expr *value);

  // CheckMaps.cpp
  Type resolveMapType(const syntax::Name &name, SourceLoc loc);
  /// Of `map[entries]`.
  Type resolveGlobalMapType(Type map, const syntax::Index &index);
  const Expr *viewAsMap(Type type, const CallSyntax &call);
  Type resultOf(MapOperation::Kind action, MapType map);
  const Expr *makeMapOperation(SourceLoc loc, MapOperation node, Operands operands);
  const Expr *callMapMethod(const Expr *base, const syntax::Expr &written, CallSyntax call);
  /// Gives an assignment that `assignToMap` has to complete.
  const Expr *subscriptMap(const Expr *base, const syntax::Expr &written);
  const Expr *assignToMap(const syntax::Assignment &assignment, const Expr *entry, const Expr *value);
  void checkLoopOverValues(const syntax::For &loop, const Expr *first, SourceLoc loc, Block &block);

  // CheckTextures.cpp
  Type resolveTextureType(const syntax::Name &name, SourceLoc loc);
  /// Refuses an update that must never be lost, since surfaces have no atomics.
  bool checkNotSurface(const Expr &array, Use use);
  const Expr *callTextureMethod(const Expr *base, SourceLoc loc, CallSyntax call);

  // Deduction.cpp
  /// A type that only literals speak for comes back as that of a literal.
  std::optional<std::vector<GenericArgument>> deduceGenerics(const syntax::Function &definition,
                                                             const CallSyntax &call);
  GenericArgument resolveGenericArgument(const syntax::Expr &syntax);

  // CheckExprs.cpp
  /// Null for null.
  const Expr *check(const syntax::Expr *syntax);
  const Expr *checkNode(const syntax::Atom &atom, const syntax::Expr &syntax);
  const Expr *checkNode(const syntax::Name &name, const syntax::Expr &syntax);
  const Expr *checkNode(const syntax::Prefix &prefix, const syntax::Expr &syntax);
  const Expr *checkNode(const syntax::Chain &chain, const syntax::Expr &syntax);
  const Expr *checkNode(const syntax::Conditional &choice, const syntax::Expr &syntax);
  const Expr *checkNode(const syntax::Tuple &parts, const syntax::Expr &syntax);
  const Expr *checkNode(const syntax::List &list, const syntax::Expr &syntax);
  const Expr *checkNumber(const syntax::Token &token);
  const Expr *useEntity(Entity &entity, SourceLoc loc);
  const Expr *reportUnknown(const syntax::Name &name, SourceLoc loc);
  /// `[a, b]`, as a `LocalArray`. `type` may be null.
  const Expr *checkList(const syntax::Expr &syntax, Type type, bool isMutable);
  bool gatherElements(const syntax::Expr &syntax, llvm::MutableArrayRef<int64_t> shape, Operands &elements);

  // CheckAccess.cpp
  const Expr *checkNode(const syntax::Index &index, const syntax::Expr &syntax);
  const Expr *checkNode(const syntax::Member &member, const syntax::Expr &syntax);
  const Expr *accessMember(const Expr *base, const syntax::Member &member);
  const Expr *swizzle(const Expr *base, const syntax::Member &member);
  const Expr *readExtent(const Expr *array, const syntax::Index &index);
  const Expr *subscriptArray(const Expr *array, const syntax::Index &index);
  const Expr *subscriptValue(const Expr *value, const syntax::Index &index);
  Subscript::Selector checkSelector(const syntax::Selector &selector);
  int64_t staticLength(const Subscript::Selector &range, int64_t extent);
  /// Reports an error unless `place` can be written.
  bool checkWritable(const Expr &place, SourceLoc loc);

  // CheckStmts.cpp
  Block checkBlock(const syntax::Block &syntax);
  void append(Block &block, SourceLoc loc, Stmt::Node node, Flow flow = {});
  void checkStmt(const syntax::Block &inner, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::Declaration &declaration, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::Assignment &assignment, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::ExprStmt &effect, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::If &branch, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::While &loop, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::For &loop, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::Jump &jump, const syntax::Stmt &stmt, Block &block);
  void checkStmt(const syntax::Return &exit, const syntax::Stmt &stmt, Block &block);
  const Expr *checkInitialValue(const syntax::Declaration &declaration, SourceLoc loc);
  const Expr *checkLocalArray(const syntax::Declaration &declaration, const Annotation &annotation, SourceLoc loc);
  const Expr *coerceToAnnotation(const Expr *value, const Annotation &annotation);
  Block nestArms(llvm::MutableArrayRef<If> arms, Block otherwise);
  Block flattenArms(SourceLoc loc, llvm::MutableArrayRef<If> arms, const Block &otherwise);
  /// Returns how control leaves the whole loop.
  Flow checkLoopBody(Loop &loop, const syntax::Block &body);

  /// Of the user's items, kernels aside.
  llvm::StringMap<Entity *> userEntities;
  llvm::StringMap<Entity *> kernelEntities;
  llvm::StringMap<Entity *> builtinEntities;
  std::deque<Entity> entities;
  std::deque<Entity> adjointEntities;
  const HeaderItems *headers = nullptr;
  std::deque<syntax::Item> importedItems;
  std::deque<Entity> importedEntities;
  llvm::DenseMap<unsigned, Type> importedStructs;
  /// By the place in the source of an unknown name.
  llvm::DenseMap<const char *, llvm::StringRef> guesses;
  std::deque<Context> instances;
  std::map<std::tuple<const Entity *, Type, std::vector<GenericArgument>>, Context *> instancesByKey;
  llvm::DenseMap<const Function *, Context *> instancesByFunction;
  size_t nextQueuedBody = 0;
  Context *context = nullptr;
  /// Of the expressions and types being checked, through all the items that are being resolved.
  int64_t depth = 0;
  int64_t evaluationSteps = 8 * limits::operations;
  int64_t globalBytes = 0;
};

/// The selectors of `T[…]` or `mut T[…]`; null for other types.
const syntax::Index *arraySyntax(const syntax::Expr &type);

inline std::string countOfArguments(size_t count) {
  return std::to_string(count) + (count == 1 ? " argument" : " arguments");
}

} // namespace kernelc::sema
