// RUN: kernelc-opt %s --specialize-for-hopper | FileCheck %s --implicit-check-not=machine.hopper

!stack = !array.view<f16, 3>
!halves = !array.view<f16, 2>
!sums = !array.view<f32, 2>

// CHECK: @large.hopper attributes {fast, machine.hopper, tile.program, tile.warps = 8 : i32}
// CHECK: @large.fast attributes {fast, tile.program}
array.kernel @large.fast attributes {fast, tile.program} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [128, 128] : !sums
    %t = array.local [128, 128] : !halves
    tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
  }
}

// A warpgroup takes 64 rows.
// CHECK: @small.fast
array.kernel @small.fast attributes {fast, tile.program} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [32, 32] : !sums
    %t = array.local [32, 32] : !halves
    tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
  }
}

// CHECK: @two_warps.fast
array.kernel @two_warps.fast attributes {fast, tile.program, tile.warps = 2 : i32} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [64, 64] : !sums
    %t = array.local [64, 64] : !halves
    tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
  }
}
