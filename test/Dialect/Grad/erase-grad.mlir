// RUN: kernelc-opt %s --erase-grad | FileCheck %s --implicit-check-not=grad.

!cell = !array.view<f32, 0>

// CHECK-LABEL: @leftovers
array.kernel @leftovers attributes {grad.reverse} {
^bb0(%given_y: !cell, %a: f32, %b: f32):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    %constant = grad.detach %a : f32
    // CHECK: %[[LEAST:.*]] = arith.minnumf %arg1, %arg2
    %least = grad.extreme %constant, %b {isMin} : f32
    // CHECK: %[[PRODUCT:.*]] = arith.mulf %[[LEAST]], %arg2
    // CHECK: %[[NONZERO:.*]] = arith.cmpf une, %[[LEAST]]
    // CHECK: arith.select %[[NONZERO]], %[[PRODUCT]]
    %product = grad.product %least, %b : f32
    array.store %product, %y[] : !cell
  }
}
