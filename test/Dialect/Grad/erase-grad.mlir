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

// CHECK-LABEL: @constants_meet
array.kernel @constants_meet attributes {grad.reverse} {
^bb0(%given_y: !cell, %a: f32, %b: f32):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    %quarter = arith.constant 0.25 : f32
    %two = arith.constant 2.0 : f32
    // CHECK: %[[HALF:.*]] = arith.constant 5.0{{.*}}e-01
    // CHECK: %[[SLOPE:.*]] = arith.mulf %arg2, %[[HALF]]
    // CHECK: %[[PRODUCT:.*]] = arith.mulf %arg1, %[[SLOPE]]
    // CHECK: %[[GUARDED:.*]] = arith.select {{.*}}, %[[PRODUCT]]
    // CHECK: array.store %[[GUARDED]]
    %slope = arith.mulf %b, %quarter : f32
    %inner = grad.product %a, %slope : f32
    %outer = grad.product %inner, %two : f32
    array.store %outer, %y[] : !cell
  }
}
