// RUN: kernelc-opt %s --store-residuals | FileCheck %s

!cell = !array.view<f32, 0>

// CHECK-LABEL: @k_record
array.kernel @k_record {
^bb0(%given_y: !cell, %residuals: i64):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    // CHECK: %[[KEPT:.*]] = array.from_address
    // CHECK: %[[V:.*]] = array.load
    // CHECK-NEXT: array.store %[[V]], %[[KEPT]][]
    // CHECK-NOT: array.store
    %v = array.load %y[] : !cell
    %needed = grad.residual 0 %v at [] of [] : f32
    %unneeded = grad.residual 1 %v at [] of [] : f32
  }
}

// CHECK-LABEL: @k_grad
array.kernel @k_grad attributes {grad.reverse} {
^bb0(%given_y: !cell, %residuals: i64):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    // CHECK: %[[KEPT:.*]] = array.from_address
    // CHECK: %[[V:.*]] = array.load %[[KEPT]][]
    // CHECK: array.store %[[V]]
    %v = grad.recall 0 at [] of [] : f32
    array.store %v, %y[] : !cell
  }
}
