// RUN: kernelc-opt %s --unroll-short-loops | FileCheck %s

// CHECK-LABEL: @carries_a_value
// CHECK-NEXT: ^bb0(%[[START:.*]]: i64)
// CHECK-NOT: scf.for
// CHECK: %[[ONCE:.*]] = arith.muli %[[START]], %c2_i64
// CHECK: %[[TWICE:.*]] = arith.muli %[[ONCE]], %c3_i64
// CHECK-NOT: arith.muli
// CHECK: array.print {{.*}}(%[[TWICE]] : i64)
array.kernel @carries_a_value {
^bb0(%start: i64):
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %four = arith.constant 4 : i64
  array.grid [] to [] {
    %result = scf.for %j = %two to %four step %one iter_args(%product = %start) -> i64 : i64 {
      %next = arith.muli %product, %j : i64
      scf.yield %next : i64
    }
    array.print ["", ""](%result : i64) {isUnsigned = array<i1: false>}
  }
}

// CHECK-LABEL: @no_trips
// CHECK-NOT: {{scf.for|array.print}}
array.kernel @no_trips {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  array.grid [] to [] {
    scf.for %j = %one to %zero step %one : i32 {
      array.print ["never"] {isUnsigned = array<i1>}
    }
  }
}

// CHECK-LABEL: @loops_that_stay
array.kernel @loops_that_stay {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %many = arith.constant 1000 : i32
  array.grid [] to [] {
    // CHECK: scf.for {{.*}} to %c1000
    scf.for %j = %zero to %many step %one : i32 {}
    // CHECK: scf.for {{.*}} to %c2
    // CHECK-NEXT: scf.for {{.*}} to %arg0
    scf.for %j = %zero to %two step %one : i32 {
      scf.for %k = %zero to %n step %one : i32 {}
    }
    // CHECK: scf.for {{.*}} to %c2
    // CHECK-NEXT: array.local
    scf.for %j = %zero to %two step %one : i32 {
      %stack = array.local [64] : !array.view<f32, 1>
    }
  }
}
