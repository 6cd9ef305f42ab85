// RUN: kernelc-opt %s --unpair-views | FileCheck %s

!cell = !array.view<f32, 0>

// CHECK-LABEL: @buffers
array.kernel @buffers attributes {grad.reverse} {
^bb0(%given_x: !cell, %given_dx: !cell, %given_y: !cell, %given_dy: !cell):
  %x = array.shaped %given_x[] : !cell
  %dx = array.shaped %given_dx[] : !cell
  %y = array.shaped %given_y[] : !cell
  %dy = array.shaped %given_dy[] : !cell
  array.grid [] to [] {
    // CHECK: %[[X:.*]] = array.shaped %arg0[] :
    // CHECK: array.shaped %arg1[] {array.optional}
    // CHECK: array.shaped %arg3[] {grad.required}
    %paired_x = grad.pair %x, %dx : !cell, !cell
    %paired_y = grad.pair %y, %dy : !cell, !cell
    // CHECK: array.load %[[X]][]
    %v = array.load %paired_x[] : !cell
    %w = array.load %paired_y[] : !cell
    %product = arith.mulf %v, %w : f32
    array.store %product, %paired_y[] : !cell
  }
}
