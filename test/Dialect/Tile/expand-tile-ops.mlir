// RUN: kernelc-opt %s --expand-tile-ops | FileCheck %s --implicit-check-not=tile.scan

!row = !array.view<f32, 1>

// A window that lies wholly inside takes a copy without tests.
// CHECK-LABEL: @window
// CHECK: scf.if {{.*}} -> (tensor<4xf32>)
// CHECK-NEXT: tile.each [4]
// CHECK-NOT: scf.if
// CHECK: array.load
// CHECK: } else {
// CHECK-NEXT: tile.each [4]
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult
// CHECK: scf.if %[[INSIDE]]
// CHECK-NEXT: array.load
// CHECK-NOT: tile.load
array.kernel @window attributes {tile.program} {
^bb0(%given_a: !row, %x: i32, %fill: f32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size : i32] : !row
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = tile.load %a, %x, %fill {operandSegmentSizes = array<i32: 1, 1, 1>} : (!row, i32, f32) -> tensor<4xf32>
  }
}

// A scan of four takes two rounds. A sum stays, since each target has its own way to do it.
// CHECK-LABEL: @scan_and_sum
// CHECK-COUNT-2: arith.mulf
// CHECK-NOT: arith.mulf
// CHECK: tile.reduce
array.kernel @scan_and_sum attributes {tile.program} {
^bb0(%v: f32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %t = tile.each [4] -> tensor<4xf32> {
    ^bb0(%i: i32):
      tile.yield %v : f32
    }
    %powers = tile.scan %t : (tensor<4xf32>) -> tensor<4xf32> attributes {axis = 0 : i32} {
    ^bb0(%earlier: f32, %later: f32):
      %product = arith.mulf %earlier, %later : f32
      tile.yield %product : f32
    }
    %sum = tile.reduce %powers {kind = 0 : i32} : (tensor<4xf32>) -> tensor<1xf32>
  }
}
