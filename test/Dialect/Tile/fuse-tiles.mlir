// RUN: kernelc-opt %s --fuse-tiles | FileCheck %s

!row = !array.view<f32, 1>

// The load stays apart, since the store may change what it reads.
// CHECK-LABEL: @used_once
// CHECK: tile.each [4] ->
// CHECK: array.load
// CHECK-NOT: tile.each [4] ->
// CHECK: tile.each [4] {
// CHECK: %[[E:.*]] = math.exp
// CHECK-NEXT: array.store %[[E]]
array.kernel @used_once attributes {tile.program} {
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
    %exps = tile.each [4] -> tensor<4xf32> {
    ^bb0(%i: i32):
      %v = tile.extract %t[%i] : tensor<4xf32>
      %e = math.exp %v : f32
      tile.yield %e : f32
    }
    tile.each [4] {
    ^bb0(%i: i32):
      %e = tile.extract %exps[%i] : tensor<4xf32>
      array.store %e, %a[%i : i32] : !row
      tile.yield
    }
  }
}

// A gather could compute an element many times, which only the indices are cheap enough for.
// CHECK-LABEL: @gathered
// CHECK-NOT: tensor<4xi32>
// CHECK: math.exp
// CHECK-NEXT: tile.yield
// CHECK-NOT: tensor<4xi32>
// CHECK: tile.each [4] {
// CHECK: %[[HALF:.*]] = arith.shrui
// CHECK-NEXT: tile.extract %{{.*}}[%[[HALF]]]
array.kernel @gathered attributes {tile.program} {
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
    %exps = tile.each [4] -> tensor<4xf32> {
    ^bb0(%i: i32):
      %v = tile.extract %t[%i] : tensor<4xf32>
      %e = math.exp %v : f32
      tile.yield %e : f32
    }
    %halves = tile.each [4] -> tensor<4xi32> {
    ^bb0(%i: i32):
      %half = arith.shrui %i, %one : i32
      tile.yield %half : i32
    }
    tile.each [4] {
    ^bb0(%i: i32):
      %k = tile.extract %halves[%i] : tensor<4xi32>
      %e = tile.extract %exps[%k] : tensor<4xf32>
      array.store %e, %a[%i : i32] : !row
      tile.yield
    }
  }
}
