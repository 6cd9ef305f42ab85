// RUN: kernelc-opt %s --bufferize-tiles | FileCheck %s --implicit-check-not=tensor

!row = !array.view<f32, 1>

// CHECK-LABEL: @sum
// CHECK: %[[TILE:.*]] = array.local [4]
// CHECK: tile.each [4] {
// CHECK: array.store %{{.*}}, %[[TILE]]
// CHECK: %[[SUM:.*]] = array.local [1]
// CHECK: tile.each [4] {
// CHECK: %[[V:.*]] = array.load %[[TILE]]
// CHECK: array.accumulate %[[V]], %[[SUM]]
// CHECK: array.load %[[SUM]]
array.kernel @sum attributes {tile.program} {
^bb0(%given_a: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = tile.each [4] -> tensor<4xf32> {
    ^bb0(%i: i32):
      %v = array.load %a[%i : i32] : !row
      tile.yield %v : f32
    }
    %sum = tile.reduce %t {kind = 0 : i32} : (tensor<4xf32>) -> tensor<1xf32>
    %s = tile.extract %sum[%zero] : tensor<1xf32>
    array.store %s, %a[%zero : i32] : !row
  }
}

// The loop no longer carries the tile.
// CHECK-LABEL: @carried
// CHECK: array.local [4]
// CHECK: scf.for
// CHECK-NOT: iter_args
// CHECK: math.exp
// CHECK-NEXT: array.store
array.kernel @carried attributes {tile.program} {
^bb0(%given_a: !row, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %start = tile.each [4] -> tensor<4xf32> {
    ^bb0(%i: i32):
      %v = array.load %a[%i : i32] : !row
      tile.yield %v : f32
    }
    %end = scf.for %trip = %zero to %n step %one iter_args(%t = %start) -> tensor<4xf32> : i32 {
      %exps = tile.each [4] -> tensor<4xf32> {
      ^bb0(%i: i32):
        %v = tile.extract %t[%i] : tensor<4xf32>
        %e = math.exp %v : f32
        tile.yield %e : f32
      }
      scf.yield %exps : tensor<4xf32>
    }
    %first = tile.extract %end[%zero] : tensor<4xf32>
    array.store %first, %a[%zero : i32] : !row
  }
}
