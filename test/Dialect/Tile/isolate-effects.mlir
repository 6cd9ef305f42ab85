// RUN: kernelc-opt %s --isolate-effects | FileCheck %s

!row = !array.view<f32, 1>

// One thread reads what may change, and hands it to the others. All of them may read what cannot.
// CHECK-LABEL: @scalars
// CHECK: %[[FIXED:.*]] = array.load {{.*}} {invariant}
// CHECK: %[[CELL:.*]] = array.local []
// CHECK: tile.each [1] {
// CHECK: %[[READ:.*]] = array.load
// CHECK-NEXT: array.store %[[READ]], %[[CELL]]
// CHECK: %[[HANDED:.*]] = array.load %[[CELL]]
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[FIXED]], %[[HANDED]]
// CHECK-NEXT: tile.each [1] {
// CHECK: array.store %[[SUM]]
array.kernel @scalars attributes {tile.program} {
^bb0(%given_a: !row, %given_b: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  %b = array.shaped %given_b[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %fixed = array.load %a[%zero : i32] {invariant} : !row
    %old = array.load %b[%zero : i32] : !row
    %new = arith.addf %fixed, %old : f32
    array.store %new, %b[%zero : i32] : !row
  }
}

// CHECK-LABEL: @zeroed
// CHECK: %[[LOCAL:.*]] = array.local [8] {uninitialized}
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: tile.each [8] {
// CHECK: array.store %[[ZERO]], %[[LOCAL]]
array.kernel @zeroed attributes {tile.program} {
^bb0(%given_a: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = array.local [8] : !row
  }
}
