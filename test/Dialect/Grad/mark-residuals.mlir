// RUN: kernelc-opt %s --mark-residuals | FileCheck %s

!cell = !array.view<f32, 0>

// CHECK-LABEL: @k_record {
// CHECK-NEXT: ^bb0({{.*}}, %arg2: i64):
// CHECK: grad.residual 0

// CHECK-LABEL: @k_grad
array.kernel @k_grad attributes {grad.reverse} {
^bb0(%given_x: !cell, %given_y: !cell, %residuals: i64, %given_dy: !cell):
  %x = array.shaped %given_x[] : !cell
  %y = array.shaped %given_y[] : !cell
  %dy = array.shaped %given_dy[] : !cell
  array.grid [] to [] {
    // CHECK: array.load
    // CHECK-NEXT: %[[W:.*]] = array.load
    // CHECK-NEXT: grad.residual 0 %[[W]] at[] of[] : f32
    %v = array.load %x[] : !cell
    %w = array.load %y[] : !cell
    %product = arith.mulf %v, %w : f32
    array.store %product, %y[] : !cell
  }
}
