// RUN: kernelc-opt %s --fold-transposes | FileCheck %s

!stack = !array.view<f16, 3>
!halves = !array.view<f16, 2>
!sums = !array.view<f32, 2>

// CHECK-LABEL: @folded
// CHECK: %[[T:.*]] = array.local [16, 16] : !array.view<f16, 2>
// CHECK-NEXT: tile.product %[[T]], %[[T]], %{{.*}} {tile.rhs_transposed}
array.kernel @folded attributes {tile.program} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [16, 16] : !sums
    %t = array.local [16, 16] : !halves
    %flipped = array.local [16, 16] {uninitialized} : !halves
    tile.each [16, 16] {
    ^bb0(%y: i32, %x: i32):
      %v = array.load %t[%x, %y : i32, i32] : !halves
      array.store %v, %flipped[%y, %x : i32, i32] : !halves
      tile.yield
    }
    tile.product %t, %flipped, %sums : (!halves, !halves, !sums) -> ()
  }
}

// CHECK-LABEL: @changed_since
// CHECK: tile.each
// CHECK-NOT: transposed
array.kernel @changed_since attributes {tile.program} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [16, 16] : !sums
    %t = array.local [16, 16] : !halves
    %flipped = array.local [16, 16] {uninitialized} : !halves
    tile.each [16, 16] {
    ^bb0(%y: i32, %x: i32):
      %v = array.load %t[%x, %y : i32, i32] : !halves
      array.store %v, %flipped[%y, %x : i32, i32] : !halves
      tile.yield
    }
    %half = arith.constant 0.5 : f16
    array.store %half, %t[%zero, %one : i32, i32] : !halves
    tile.product %t, %flipped, %sums : (!halves, !halves, !sums) -> ()
  }
}
