// RUN: kernelc-opt %s --sink-short-axes | FileCheck %s

// CHECK-LABEL: @channels attributes {axis_order = array<i32: 0>}
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0
// CHECK-DAG: %[[THREE:.*]] = arith.constant 3
// CHECK: array.grid
// CHECK-NEXT: ^bb0(%[[I:[a-z0-9]+]]: i32):
// CHECK-NEXT: scf.for %[[C:.*]] = %[[ZERO]] to %[[THREE]]
// CHECK-NEXT: arith.subi %[[I]], %[[C]]
array.kernel @channels {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  array.grid [%zero, %zero : i32, i32] to [%n, %three : i32, i32] {
  ^bb0(%i: i32, %c: i32):
    %difference = arith.subi %i, %c : i32
  }
}

// CHECK-LABEL: @one_axis_remains attributes {axis_order = array<i32: 0>}
// CHECK-COUNT-2: scf.for
// CHECK-NOT: scf.for
array.kernel @one_axis_remains {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  array.grid [%zero, %zero, %zero : i32, i32, i32] to [%two, %two, %two : i32, i32, i32] {
  ^bb0(%i: i32, %j: i32, %k: i32):
  }
}

// CHECK-LABEL: @short_axis_is_not_last {
// CHECK-NOT: scf.for
array.kernel @short_axis_is_not_last {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  array.grid [%zero, %zero : i32, i32] to [%three, %n : i32, i32] {
  ^bb0(%c: i32, %i: i32):
  }
}

// The length of this axis wraps to -1.
// CHECK-LABEL: @longest_axis {
// CHECK-NOT: scf.for
array.kernel @longest_axis {
  %min = arith.constant -9223372036854775808 : i64
  %max = arith.constant 9223372036854775807 : i64
  array.grid [%min, %min : i64, i64] to [%max, %max : i64, i64] {
  ^bb0(%i: i64, %j: i64):
  }
}
