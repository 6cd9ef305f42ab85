// Sequences, branches and early exits.

#include "Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::irgen {

using sema::Stmt;
using Statements = llvm::ArrayRef<const Stmt *>;

/// Up to this depth, what follows an early exit nests under it, where analyses see the condition. Deeper down it is
/// cut into guarded pieces side by side.
static constexpr int64_t maxExitNesting = 32;

void FunctionEmitter::emitStatements(Statements statements) {
  while (!statements.empty() && !module.hasFailed()) {
    const Stmt &stmt = *statements.consume_front();
    if (!stmt.flow.mayExit() || statements.empty()) {
      emitStmt(stmt);
      continue;
    }
    const auto *choice = std::get_if<sema::If>(&stmt.node);
    bool oneSideExits = choice && choice->whenTrue.flow.fallsThrough != choice->whenFalse.flow.fallsThrough;
    if (oneSideExits && regionDepth < maxExitNesting)
      return emitStmt(*choice, stmt, statements);
    {
      llvm::SaveAndRestore guarded(frame.isSkipRead, true);
      emitStmt(stmt);
    }
    return emitUnlessSkipped(statements);
  }
}

/// The statements up to the next exit. A view cannot be passed out of a guard, so one that is named takes all of them.
static Statements firstPiece(Statements statements) {
  for (auto [index, stmt] : llvm::enumerate(statements)) {
    const auto *declare = std::get_if<sema::Declare>(&stmt->node);
    if (declare && declare->value->type->isArray())
      break;
    if (stmt->flow.mayExit())
      return statements.take_front(index + 1);
  }
  return statements;
}

void FunctionEmitter::emitUnlessSkipped(Statements statements) {
  while (!statements.empty() && !module.hasFailed()) {
    Statements piece = regionDepth < maxExitNesting ? statements : firstPiece(statements);
    statements = statements.drop_front(piece.size());
    if (!statements.empty())
      declareAhead(piece);
    llvm::SaveAndRestore guarded(frame.isSkipRead, frame.isSkipRead || !statements.empty());
    builder.moveTo(piece.front()->loc);
    branch(piece.front()->loc, builder.negation(slots.read(frame.skip)), piece, {});
  }
}

/// Lets the variables of one guarded piece outlive it.
void FunctionEmitter::declareAhead(Statements piece) {
  for (const Stmt *stmt : piece)
    if (const auto *declaration = std::get_if<sema::Declare>(&stmt->node))
      for (const sema::Variable *variable : declaration->variables)
        if (variable)
          declare(*variable);
}

void FunctionEmitter::emitStmt(const Stmt &stmt) {
  builder.moveTo(stmt.loc);
  std::visit([&](const auto &node) { emitStmt(node, stmt); }, stmt.node);
}

void FunctionEmitter::emitStmt(const sema::Declare &declaration, const Stmt &) {
  Values values = emit(*declaration.value);
  for (auto [index, variable] : llvm::enumerate(declaration.variables)) {
    if (!variable)
      continue;
    unsigned first = index ? declaration.value->type->members[index].firstScalar : 0;
    Slot slot = variables.contains(variable) ? variables.lookup(variable) : declare(*variable);
    slots.bind(slot, llvm::ArrayRef(values).slice(first, valueCount(variable->type)));
  }
}

void FunctionEmitter::emitStmt(const sema::Evaluate &evaluate, const Stmt &) { emit(*evaluate.expr); }

void FunctionEmitter::emitStmt(const sema::If &choice, const Stmt &stmt, Statements rest) {
  auto continued = [&](const sema::Block &side) {
    std::vector<const Stmt *> statements = side.statements;
    if (side.flow.fallsThrough)
      llvm::append_range(statements, rest);
    return statements;
  };
  branch(stmt.loc, emitScalar(*choice.condition).value, continued(choice.whenTrue), continued(choice.whenFalse));
}

void FunctionEmitter::emitStmt(const sema::Break &, const Stmt &) { leave(std::nullopt, /*stopsLoop=*/true); }

void FunctionEmitter::emitStmt(const sema::Continue &, const Stmt &) { leave(std::nullopt, /*stopsLoop=*/false); }

void FunctionEmitter::emitStmt(const sema::Return &exit, const Stmt &) {
  if (exit.value)
    slots.bind(result, emit(*exit.value));
  if (frame.stop)
    slots.write(hasReturned, builder.constant(ScalarKind::Bool, 1).value);
  leave(std::nullopt, /*stopsLoop=*/true);
}

void FunctionEmitter::leave(std::optional<Slot> onlyIf, bool stopsLoop) {
  auto raise = [&](Slot flag) {
    slots.write(flag, onlyIf ? slots.read(*onlyIf) : builder.constant(ScalarKind::Bool, 1).value);
  };
  if (frame.isSkipRead)
    raise(frame.skip);
  if (stopsLoop && frame.stop)
    raise(*frame.stop);
}

void FunctionEmitter::branch(SourceLoc loc, Value condition, Statements whenTrue, Statements whenFalse) {
  auto side = [this](Statements statements) {
    return [this, statements] {
      emitStatements(statements);
      return Values();
    };
  };
  branch(loc, condition, side(whenTrue), side(whenFalse));
}

Values FunctionEmitter::branch(SourceLoc loc, Value condition, EmitValues whenTrue, EmitValues whenFalse) {
  struct Side {
    mlir::Region region;
    Values values;
    Slots::Changes changes;
  };
  // The results of the op are known only once both sides have been emitted, so they start out detached.
  std::array<Side, 2> sides;
  mlir::OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  module.admitRegion(loc, regionDepth, 0);
  llvm::SetVector<Slot> changed;
  for (auto [side, emitSide] : llvm::zip_equal(sides, std::array{whenTrue, whenFalse})) {
    llvm::SaveAndRestore deeper(regionDepth, regionDepth + 1);
    builder.createBlock(&side.region);
    side.changes = slots.record([&] { side.values = emitSide(); });
    changed.insert_range(side.changes.keys());
  }
  if (!module.admitRegion(loc, regionDepth, changed.size()))
    changed.clear();

  builder.moveTo(loc);
  size_t ownCount = sides.front().values.size();
  for (Side &side : sides) {
    builder.setInsertionPointToEnd(&side.region.front());
    for (Slot slot : changed)
      side.values.push_back(side.changes.contains(slot) ? side.changes[slot] : slots.read(slot));
    mlir::scf::YieldOp::create(builder, side.values);
  }
  builder.restoreInsertionPoint(outside);
  auto op = mlir::scf::IfOp::create(builder, mlir::ValueRange(sides.front().values).getTypes(), condition,
                                    /*addThenBlock=*/false, /*addElseBlock=*/false);
  op.getThenRegion().takeBody(sides.front().region);
  if (op.getNumResults() > 0 || !llvm::hasSingleElement(sides.back().region.front()))
    op.getElseRegion().takeBody(sides.back().region);
  receive(changed.getArrayRef(), op.getResults().drop_front(ownCount));
  return op.getResults().take_front(ownCount);
}

} // namespace kernelc::irgen
