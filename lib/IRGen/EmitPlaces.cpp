// Reading and writing variables, array elements, and their parts.

#include "Emitter.h"

namespace kernelc::irgen {

using sema::Expr;
using sema::Op;

Place FunctionEmitter::emitPlace(const Expr &expr) {
  Place place{.type = expr.type};
  if (const auto *ref = expr.as<sema::VariableRef>()) {
    place.choices = {{Value(), variables.lookup(ref->variable)}};
  } else if (const auto *field = expr.as<sema::Field>()) {
    place = selectField(emitPlace(*expr.operands.front()), *field->member);
  } else if (expr.as<sema::Component>()) {
    place = selectComponent(emitPlace(*expr.operands.front()), expr);
  } else if (const auto *subscript = expr.as<sema::Subscript>()) {
    place.view = emit(*expr.operands.front()).front();
    for (unsigned axis = 0; axis < subscript->selectors.size(); ++axis)
      place.indices.push_back(emitIndex(expr, axis, place.view));
  } else {
    Values temporary = emit(expr);
    place.choices = {{Value(), slots.add(expr.type, "")}};
    store(place, temporary);
  }
  builder.moveTo(expr.loc);
  return place;
}

Place FunctionEmitter::selectField(Place place, const sema::Member &member) {
  place.type = member.type;
  place.byteOffset += member.byteOffset;
  for (Place::Choice &choice : place.choices)
    choice.first += member.firstScalar;
  if (place.view && member.type->isNumeric()) {
    auto type = builder.getType<array::ViewType>(builder.scalarType(member.type->scalar),
                                                 static_cast<unsigned>(place.indices.size() + member.type->rank()));
    place.view = array::FieldOp::create(builder, type, place.view, place.byteOffset, member.type->shape);
  }
  return place;
}

Place FunctionEmitter::selectComponent(Place place, const Expr &expr) {
  int64_t count = place.type->shape.front();
  unsigned stride = expr.type->scalarCount();
  place.type = expr.type;
  const auto *known = expr.operands[1]->as<sema::Constant>();
  if (known && !place.view) {
    for (Place::Choice &choice : place.choices)
      choice.first += known->scalars.front() * stride;
    return place;
  }

  Scalar index = builder.asIndex(emitScalar(*expr.operands[1]));
  builder.moveTo(expr.loc);
  const sema::Component &component = *expr.as<sema::Component>();
  if (!known)
    checkIndex(index, builder.constant(ScalarKind::I32, count), component.axis, component.baseName);
  if (place.view) {
    place.indices.push_back(index.value);
    return place;
  }
  llvm::SmallVector<Place::Choice, 1> outer = std::exchange(place.choices, {});
  for (unsigned position = 0; position < count; ++position) {
    Value isHere = builder.apply(Op::Equal, {index, builder.constant(index.kind, position)}).value;
    for (auto [condition, first] : outer)
      place.choices.push_back({condition ? builder.both(condition, isHere) : isHere, first + position * stride});
  }
  return place;
}

Values FunctionEmitter::constantIndices(llvm::ArrayRef<int64_t> shape, size_t position) {
  Values indices(shape.size());
  for (auto [index, extent] : llvm::zip_equal(llvm::reverse(indices), llvm::reverse(shape))) {
    index = builder.constant(indexKind, position % extent).value;
    position /= extent;
  }
  return indices;
}

void FunctionEmitter::forEachScalar(const Place &place, llvm::function_ref<void(Value, mlir::ValueRange)> visit) {
  for (const sema::Member &field : place.type->members)
    forEachScalar(selectField(place, field), visit);
  for (unsigned position = 0; place.type->isNumeric() && position < place.type->scalarCount(); ++position) {
    Values indices = place.indices;
    indices.append(constantIndices(place.type->shape, position));
    visit(place.view, indices);
  }
}

Values FunctionEmitter::load(const Place &place) {
  Values values;
  if (place.view) {
    forEachScalar(place, [&](Value view, mlir::ValueRange indices) {
      mlir::Type type = llvm::cast<array::ViewType>(view.getType()).getElementType();
      values.push_back(array::LoadOp::create(builder, type, view, indices));
    });
    return values;
  }
  values = slots.read(place.choices.front().first, valueCount(place.type));
  for (auto [condition, first] : llvm::drop_begin(place.choices))
    for (auto [offset, value] : llvm::enumerate(values))
      value = builder.select(condition, slots.read(first + offset), value);
  return values;
}

void FunctionEmitter::store(const Place &place, mlir::ValueRange values) {
  if (place.view) {
    auto next = values.begin();
    return forEachScalar(
        place, [&](Value view, mlir::ValueRange indices) { array::StoreOp::create(builder, *next++, view, indices); });
  }
  for (auto [condition, first] : place.choices)
    for (auto [offset, value] : llvm::enumerate(values))
      slots.bind(first + offset, condition ? builder.select(condition, value, slots.read(first + offset)) : value);
}

void FunctionEmitter::emitStmt(const sema::Assign &assign, const sema::Stmt &stmt) {
  Values values = emit(*assign.value);
  Place place = emitPlace(*assign.place);
  if (!assign.op)
    return store(place, values);

  ScalarKind kind = assign.value->type->scalar;
  if (place.view && (assign.op == Op::Add || assign.op == Op::Sub)) {
    for (Value &value : values)
      value = assign.op == Op::Sub ? builder.apply(Op::Negate, {{value, kind}}).value : value;
    unsigned index = 0;
    return forEachScalar(place, [&](Value view, mlir::ValueRange indices) {
      array::AccumulateOp::create(builder, elementOf(values, index++), view, indices);
    });
  }
  Values current = load(place);
  builder.moveTo(stmt.loc);
  for (auto [index, value] : llvm::enumerate(current))
    value = builder.apply(*assign.op, {{value, place.type->scalar}, {elementOf(values, index), kind}}).value;
  builder.moveTo(assign.place->loc);
  store(place, current);
}

} // namespace kernelc::irgen
