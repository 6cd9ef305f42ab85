// RUN: kernelc-opt %s --distribute-tiles | FileCheck %s --implicit-check-not=tile.each

!row = !array.view<f32, 1>

// Each of 64 threads keeps four elements in registers, and waits for no other.
// CHECK-LABEL: @own_elements
// CHECK-NOT: machine.shared_offset
// CHECK: array.local [4]
// CHECK-NOT: machine.{{barrier|shared_offset}}
array.kernel @own_elements attributes {tile.program, tile.warps = 2 : i32} {
^bb0(%given_a: !row, %given_b: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  %b = array.shaped %given_b[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = array.local [256] {uninitialized} : !row
    tile.each [256] {
    ^bb0(%i: i32):
      %v = array.load %a[%i : i32] {invariant} : !row
      array.store %v, %t[%i : i32] : !row
      tile.yield
    }
    tile.each [256] {
    ^bb0(%i: i32):
      %v = array.load %t[%i : i32] : !row
      array.store %v, %b[%i : i32] : !row
      tile.yield
    }
  }
}

// CHECK-LABEL: @swapped
// CHECK: %[[SHARED:.*]] = array.local [256] {{.*}}machine.shared_offset = 0
// CHECK-COUNT-4: array.store %{{.*}}, %[[SHARED]]
// CHECK: machine.barrier 64
// CHECK-COUNT-4: array.load %[[SHARED]]
array.kernel @swapped attributes {tile.program, tile.warps = 2 : i32} {
^bb0(%given_a: !row, %given_b: !row):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  %b = array.shaped %given_b[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = array.local [256] {uninitialized} : !row
    tile.each [256] {
    ^bb0(%i: i32):
      %v = array.load %a[%i : i32] {invariant} : !row
      array.store %v, %t[%i : i32] : !row
      tile.yield
    }
    tile.each [256] {
    ^bb0(%i: i32):
      %other = arith.xori %i, %one : i32
      %v = array.load %t[%other : i32] : !row
      array.store %v, %b[%i : i32] : !row
      tile.yield
    }
  }
}
