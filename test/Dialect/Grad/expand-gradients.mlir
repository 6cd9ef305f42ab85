// RUN: kernelc-opt %s --expand-gradients --canonicalize | FileCheck %s

!cell = !array.view<f32, 0>

// CHECK-LABEL: @sine
array.kernel @sine {
^bb0(%given_y: !cell, %x: f32):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    // CHECK-NOT: grad.gradient
    // CHECK: %[[SLOPE:.*]] = math.cos %arg1
    // CHECK: %[[RESULT:.*]] = grad.product %{{.*}}, %[[SLOPE]]
    // CHECK: array.store %[[RESULT]]
    %slope = grad.gradient(%x) : (f32) -> f32 {
    ^bb0(%at: f32):
      %sine = math.sin %at : f32
      grad.yield %sine : f32
    }
    array.store %slope, %y[] : !cell
  }
}
