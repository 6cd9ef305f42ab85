// RUN: kernelc-opt %s --expand-arithmetic | FileCheck %s

// Each operation rounds to the half type, as it would in hardware that had one.
// CHECK-LABEL: @halves
machine.func @halves attributes {kernel = "k", slot_count = 2 : i32} {
^bb0(%x: bf16, %c: i1):
  // CHECK: %[[PRODUCT:.*]] = arith.mulf {{.*}} : f32
  // CHECK: %[[ROUNDED:.*]] = arith.truncf %[[PRODUCT]] : f32 to bf16
  %product = arith.mulf %x, %x : bf16
  // CHECK: %[[WIDENED:.*]] = arith.extf %[[ROUNDED]] : bf16 to f32
  // CHECK: arith.cmpf olt, %[[WIDENED]], {{.*}} : f32
  %less = arith.cmpf olt, %product, %x : bf16
  // Moving bits needs no arithmetic.
  // CHECK-NEXT: arith.select {{.*}} : bf16
  %chosen = arith.select %c, %x, %product : bf16
  // CHECK-NEXT: arith.bitcast {{.*}} : bf16 to i16
  %bits = arith.bitcast %x : bf16 to i16
}

// CHECK-LABEL: @booleans
// CHECK-NEXT: ^bb0(%[[C:.*]]: i1,
// CHECK-NOT: arith.{{extui|sitofp|trunci}}
machine.func @booleans attributes {kernel = "k", slot_count = 2 : i32} {
^bb0(%c: i1, %n: i32):
  // CHECK: arith.select %[[C]], %c1_i8, %c0_i8
  %unsigned = arith.extui %c : i1 to i8
  // CHECK: %[[MINUS_ONE:.*]] = arith.constant -1.0
  // CHECK: arith.select %[[C]], %[[MINUS_ONE]],
  %signed = arith.sitofp %c : i1 to f32
  // CHECK: %[[LOW_BIT:.*]] = arith.andi %{{.*}}, %c1_i32
  // CHECK: arith.cmpi eq, %[[LOW_BIT]], %c1_i32
  %odd = arith.trunci %n : i32 to i1
  // CHECK: arith.cmpi eq, {{.*}} : i32
  %same = arith.cmpi eq, %c, %odd : i1
  // CHECK: arith.andi {{.*}} : i1
  %both = arith.andi %c, %odd : i1
}

// CHECK-LABEL: @wide_product
// CHECK: arith.extui
// CHECK: %[[PRODUCT:.*]] = arith.muli {{.*}} : i64
// CHECK: arith.shrui %[[PRODUCT]], %c32_i64
// CHECK-NOT: arith.mului_extended
machine.func @wide_product attributes {kernel = "k", slot_count = 2 : i32} {
^bb0(%a: i32, %b: i32):
  %low, %high = arith.mului_extended %a, %b : i32
}

// CHECK-LABEL: @subnormal_operands
machine.func @subnormal_operands attributes {kernel = "k", slot_count = 1 : i32} {
^bb0(%x: f32):
  %softening = arith.constant 0.01 : f32
  %square = arith.mulf %x, %x : f32
  %softened = arith.addf %square, %softening : f32
  %shifted = arith.addf %x, %softening : f32
  // CHECK: math.rsqrt %{{.*}} {machine.normal_operand}
  %never_subnormal = math.rsqrt %softened : f32
  // CHECK-NOT: machine.normal_operand
  %may_underflow = math.rsqrt %square : f32
  %may_cancel = math.rsqrt %shifted : f32
}
