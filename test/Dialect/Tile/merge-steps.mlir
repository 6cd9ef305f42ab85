// RUN: kernelc-opt %s --merge-steps | FileCheck %s

!row = !array.view<f32, 1>

// CHECK-LABEL: @own_elements
// CHECK-NOT: array.local
// CHECK: tile.each
// CHECK: %[[V:.*]] = array.load
// CHECK-NEXT: array.store %[[V]]
// CHECK-NOT: tile.each
array.kernel @own_elements attributes {tile.program} {
^bb0(%given_a: !row, %given_b: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  %b = array.shaped %given_b[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = array.local [4] {uninitialized} : !row
    tile.each [4] {
    ^bb0(%i: i32):
      %v = array.load %a[%i : i32] {invariant} : !row
      array.store %v, %t[%i : i32] : !row
      tile.yield
    }
    tile.each [4] {
    ^bb0(%i: i32):
      %v = array.load %t[%i : i32] : !row
      array.store %v, %b[%i : i32] : !row
      tile.yield
    }
  }
}

// An element of the second step needs another's from the first.
// CHECK-LABEL: @swapped
// CHECK: array.local
// CHECK-COUNT-2: tile.each
array.kernel @swapped attributes {tile.program} {
^bb0(%given_a: !row, %given_b: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  %b = array.shaped %given_b[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = array.local [4] {uninitialized} : !row
    tile.each [4] {
    ^bb0(%i: i32):
      %v = array.load %a[%i : i32] {invariant} : !row
      array.store %v, %t[%i : i32] : !row
      tile.yield
    }
    tile.each [4] {
    ^bb0(%i: i32):
      %other = arith.xori %i, %one : i32
      %v = array.load %t[%other : i32] : !row
      array.store %v, %b[%i : i32] : !row
      tile.yield
    }
  }
}
