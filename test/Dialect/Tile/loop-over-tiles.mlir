// RUN: kernelc-opt %s --loop-over-tiles | FileCheck %s --implicit-check-not=tile.each

!row = !array.view<f32, 1>

// CHECK-LABEL: @copy
// CHECK: scf.for %[[I:[^ ]*]] = %{{.*}} to %c40_i32
// CHECK-NEXT: array.load %{{.*}}[%[[I]] :
// CHECK-NEXT: array.store
// CHECK-NEXT: } {machine.points}
array.kernel @copy attributes {tile.program} {
^bb0(%given_a: !row, %given_b: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  %b = array.shaped %given_b[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    tile.each [40] {
    ^bb0(%i: i32):
      %v = array.load %a[%i : i32] : !row
      array.store %v, %b[%i : i32] : !row
      tile.yield
    }
  }
}

// Each lane has a partial sum.
// CHECK-LABEL: @sum
// CHECK: %[[SUM:.*]] = array.local [1]
// CHECK: %[[PARTS:.*]] = array.local [32]
// CHECK: %[[PART:.*]] = arith.addf
// CHECK-NEXT: array.store %[[PART]], %[[PARTS]]
// CHECK-NEXT: } {machine.points}
// CHECK: %[[WHOLE:.*]] = arith.addf
// CHECK-NEXT: array.store %[[WHOLE]], %[[SUM]]
array.kernel @sum attributes {tile.program} {
^bb0(%v: f32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sum = array.local [1] : !row
    tile.each [64] {
    ^bb0(%i: i32):
      array.accumulate %v, %sum[%zero : i32] : !row
      tile.yield
    }
  }
}

// Lanes could add to one element at once, so this loop has none.
// CHECK-LABEL: @scatter
// CHECK: arith.addf
// CHECK-NOT: machine.points
array.kernel @scatter attributes {tile.program} {
^bb0(%given_keys: !array.view<i32, 1>, %v: f32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %keys = array.shaped %given_keys[%size : i32] : !array.view<i32, 1>
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %bins = array.local [8] : !row
    tile.each [64] {
    ^bb0(%i: i32):
      %k = array.load %keys[%i : i32] : !array.view<i32, 1>
      array.accumulate %v, %bins[%k : i32] : !row
      tile.yield
    }
  }
}
