// RUN: kernelc-opt %s --order-programs | FileCheck %s

!stack = !array.view<f16, 3>
!halves = !array.view<f16, 2>
!sums = !array.view<f32, 2>

// CHECK-LABEL: @rows_and_columns
// CHECK: arith.divui
// CHECK: array.grid
// CHECK: %[[COLUMN:.*]] = arith.trunci
// CHECK: %[[DOWN:.*]] = arith.subi
// CHECK: %[[ROW:.*]] = arith.addi %{{.*}}, %[[DOWN]]
// CHECK: array.load %{{.*}}[%[[ROW]],
// CHECK: array.load %{{.*}}[%[[COLUMN]],
array.kernel @rows_and_columns attributes {fast, tile.program} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero, %zero : i32, i32] to [%n, %n : i32, i32] {
  ^bb0(%row: i32, %column: i32):
    %sums = array.local [16, 16] : !sums
    scf.for %trip = %zero to %n step %one : i32 {
      %left = array.local [16, 16] {uninitialized} : !halves
      tile.each [16, 16] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%row, %y, %trip : i32, i32, i32] {invariant} : !stack
        array.store %v, %left[%y, %x : i32, i32] : !halves
        tile.yield
      }
      %right = array.local [16, 16] {uninitialized} : !halves
      tile.each [16, 16] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%column, %trip, %x : i32, i32, i32] {invariant} : !stack
        array.store %v, %right[%y, %x : i32, i32] : !halves
        tile.yield
      }
      tile.product %left, %right, %sums : (!halves, !halves, !sums) -> ()
    }
  }
}

// As in attention, only the programs of a row share what they load, and they already run together.
// CHECK-LABEL: @rows_alone
// CHECK-NOT: arith.divui
array.kernel @rows_alone attributes {fast, tile.program} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero, %zero : i32, i32] to [%n, %n : i32, i32] {
  ^bb0(%row: i32, %column: i32):
    %sums = array.local [16, 16] : !sums
    scf.for %trip = %zero to %n step %one : i32 {
      %t = array.local [16, 16] {uninitialized} : !halves
      tile.each [16, 16] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%row, %y, %trip : i32, i32, i32] {invariant} : !stack
        array.store %v, %t[%y, %x : i32, i32] : !halves
        tile.yield
      }
      tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
    }
  }
}
