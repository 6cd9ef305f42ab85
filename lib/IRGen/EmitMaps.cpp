// The language's operations on maps, as ops of the hashmap dialect and the checks of their outcomes.

#include "Emitter.h"
#include "kernelc/Dialect/HashMap/IR/HashMapOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kernelc::irgen {

using hashmap::Outcome;
using sema::Op;
using Action = sema::MapOperation::Kind;

namespace {

/// Builds the ops on one map.
class MapBuilder {
public:
  MapBuilder(ScalarBuilder &builder, MapType type, Value view, Scalar words, llvm::StringRef name)
      : builder(builder), type(type), view(view), name(name) {
    kc_map_layout layout = type.layout();
    Scalar bytes = builder.apply(Op::Mul, {builder.convert(words, ScalarKind::I64), wide(MapType::wordBytes)});
    bytes = builder.apply(Op::Max, {builder.apply(Op::Sub, {bytes, wide(layout.header_bytes)}), wide(0)});
    buckets = builder.apply(Op::Div, {{bytes.value, ScalarKind::U64}, wide(layout.bytes_per_bucket)}).value;
  }

  Scalar slots() { return builder.apply(Op::Mul, {{buckets, ScalarKind::I64}, wide(type.layout().slots_per_bucket)}); }

  template <typename MapOp, typename... Inputs>
  MapOp create(mlir::TypeRange results, Inputs... inputs) {
    return MapOp::create(builder, results, view, buckets, inputs..., static_cast<hashmap::Family>(type.kind), keyType(),
                         valueType());
  }

  /// The value and whether it was found.
  Values find(Value key) {
    if (type.kind != MapType::Kind::Multimap)
      return create<hashmap::FindOp>({valueType(), builder.getI1Type()}, key).getResults();
    Value cursor = chain(key).getCursor();
    return {next(cursor).front(), builder.convert({cursor, ScalarKind::I64}, ScalarKind::Bool).value};
  }

  hashmap::ChainOp chain(Value key) { return create<hashmap::ChainOp>({builder.getI64Type(), outcomeType()}, key); }

  Values next(Value cursor) {
    auto op = create<hashmap::NextOp>({valueType(), cursor.getType(), outcomeType()}, cursor);
    checkIsMap(op.getOutcome());
    return {op.getValue(), op.getFollowing()};
  }

  hashmap::InsertOp insert(Value key, Value value) {
    auto op = create<hashmap::InsertOp>({valueType(), outcomeType()}, key, value ? value : builder.zero(valueType()));
    checkIsMap(op.getOutcome());
    return op;
  }

  /// For the ops that give nothing but their outcome.
  template <typename MapOp, typename... Inputs>
  Value change(Inputs... inputs) {
    Value outcome = create<MapOp>(outcomeType(), inputs...);
    checkIsMap(outcome);
    return outcome;
  }

  Values slot(Value number) {
    auto op = create<hashmap::SlotOp>({keyType(), valueType(), builder.getI1Type()}, number);
    return type.hasValues() ? Values(op.getResults()) : Values{op.getKey(), op.getOccupied()};
  }

  Value is(Value outcome, Outcome which, Op comparison = Op::Equal) {
    return builder.apply(comparison, {{outcome, ScalarKind::I32}, builder.constant(ScalarKind::I32, uint64_t(which))})
        .value;
  }

  void checkHadRoom(Value outcome) {
    builder.check(array::CheckKind::Map, is(outcome, Outcome::Full, Op::NotEqual), "the map '" + name + "' is full");
  }

private:
  void checkIsMap(Value outcome) {
    builder.check(array::CheckKind::Map, is(outcome, Outcome::Damaged, Op::NotEqual),
                  "the bytes of '" + name + "' are not those of a map; zero them, or reset every slot");
  }

  Scalar wide(int64_t number) { return builder.constant(ScalarKind::I64, number); }
  mlir::Type keyType() { return builder.scalarType(type.key); }
  mlir::Type valueType() { return builder.scalarType(type.value); }
  mlir::Type outcomeType() { return builder.getI32Type(); }

  ScalarBuilder &builder;
  MapType type;
  Value view;
  llvm::StringRef name;
  Value buckets;
};

/// Inserts the pair, or else swaps in what `combine` makes of the stored value, until one of the two succeeds.
void emitMerge(ScalarBuilder &builder, MapBuilder &map, Value key, Value value,
               llvm::function_ref<Value(Value)> combine) {
  namespace scf = mlir::scf;
  mlir::OpBuilder::InsertionGuard guard(builder);
  Scalar one = builder.constant(ScalarKind::I32, 1);
  Value no = builder.zero(builder.getI1Type());
  auto loop = scf::WhileOp::create(builder, one.value.getType(), builder.zero(one.value.getType()), nullptr, nullptr);
  Value attempt = loop.getBeforeArguments().front();

  builder.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(builder, builder.apply(Op::Add, {{loop.getAfterArguments().front(), one.kind}, one}).value);

  builder.setInsertionPointToEnd(loop.getBeforeBody());
  hashmap::InsertOp inserted = map.insert(key, value);
  map.checkHadRoom(inserted.getOutcome());
  auto retries = scf::IfOp::create(builder, no.getType(), map.is(inserted.getOutcome(), Outcome::Unchanged),
                                   /*withElseRegion=*/true);
  scf::ConditionOp::create(builder, retries.getResult(0), attempt);

  builder.setInsertionPointToEnd(retries.elseBlock());
  scf::YieldOp::create(builder, no);
  builder.setInsertionPointToEnd(retries.thenBlock());
  Value outcome = map.change<hashmap::ReplaceOp>(key, inserted.getStored(), combine(inserted.getStored()), attempt);
  scf::YieldOp::create(builder, map.is(outcome, Outcome::Unchanged));
}

} // namespace

Value FunctionEmitter::emitMapView(const sema::Expr &expr, Scalar address, Scalar bytes) {
  Scalar excess = builder.apply(Op::And, {address, builder.constant(address.kind, KC_MAP_ALIGNMENT - 1)});
  builder.check(array::CheckKind::Shape, builder.apply(Op::Equal, {excess, builder.constant(address.kind, 0)}).value,
                "the address of a map must be a multiple of " + llvm::Twine(KC_MAP_ALIGNMENT));
  bool isWide = indexKind == ScalarKind::I64;
  Scalar limit = builder.constant(ScalarKind::U64, isWide ? INT64_MAX : KC_MAP_BYTES_NEEDING_INDEX64);
  builder.check(array::CheckKind::Shape, builder.compareIndices(Op::Less, bytes, limit),
                isWide ? "a map cannot have {} bytes" : "a map cannot have {} bytes; 2^33 or more need @index64",
                bytes);
  Scalar words = builder.apply(
      Op::Div, {builder.convert(bytes, ScalarKind::U64), builder.constant(ScalarKind::U64, MapType::wordBytes)});
  return array::FromAddressOp::create(builder, builder.viewType(expr.type), address.value,
                                      builder.convert(words, indexKind).value);
}

Values FunctionEmitter::emitLeaf(const sema::Expr &expr, const sema::MapOperation &node) {
  llvm::SmallVector<Scalar, 3> operands;
  for (auto [values, operand] : llvm::zip_equal(emitOperands(expr), expr.operands))
    operands.push_back({values.front(), operand->type->scalar});
  if (node.kind == Action::FromAddress)
    return {emitMapView(expr, operands[0], operands[1])};

  operands.resize(3);
  sema::Type type = expr.operands.front()->type;
  Value view = operands[0].value, key = operands[1].value, value = operands[2].value;
  MapBuilder map(builder, *type->map, view, extentOf(view, type, 0), node.baseName);
  auto slotNumber = [&] {
    checkIndex(operands[1], builder.convert(map.slots(), indexKind), /*axis=*/0, node.baseName + ".slots");
    return builder.convert(operands[1], ScalarKind::I64).value;
  };

  switch (node.kind) {
  case Action::Insert:
  case Action::TryInsert:
  case Action::GetOrInsert: {
    hashmap::InsertOp op = map.insert(key, value);
    if (node.kind == Action::TryInsert)
      return {map.is(op.getOutcome(), Outcome::Changed), map.is(op.getOutcome(), Outcome::Full)};
    map.checkHadRoom(op.getOutcome());
    return {node.kind == Action::Insert ? map.is(op.getOutcome(), Outcome::Changed) : op.getStored()};
  }
  case Action::Assign:
    map.checkHadRoom(map.change<hashmap::AssignOp>(key, value));
    return {};
  case Action::Add:
    map.checkHadRoom(map.change<hashmap::AddOp>(key, value));
    return {};
  case Action::Merge:
    emitMerge(builder, map, key, value, [&](Value stored) {
      slots.bind(declare(*node.stored), stored);
      slots.bind(declare(*node.given), value);
      Value merged = emitScalar(*node.merged).value;
      builder.moveTo(expr.loc);
      return merged;
    });
    return {};
  case Action::Erase:
    return {map.is(map.change<hashmap::EraseOp>(key), Outcome::Changed)};
  case Action::Find:
    return map.find(key);
  case Action::Get: {
    Values found = map.find(key);
    return {builder.select(found[1], found[0], value)};
  }
  case Action::Contains:
    return {map.find(key).back()};
  case Action::Count:
    return {builder.convert({map.chain(key).getCount(), ScalarKind::I32}, indexKind).value};
  case Action::FirstValue:
    return {map.chain(key).getCursor()};
  case Action::NextValue:
    return map.next(key);
  case Action::Slot:
    return map.slot(slotNumber());
  case Action::Reset:
    map.create<hashmap::ResetOp>({}, slotNumber());
    return {};
  default:
    return {builder.convert(map.slots(), indexKind).value};
  }
}

} // namespace kernelc::irgen
