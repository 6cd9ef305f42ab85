// RUN: kernelc-opt %s --lower-tangents | FileCheck %s

!cell = !array.view<f32, 0>
!tangent = !grad.tangent<f32>

// CHECK-LABEL: @scale
array.kernel @scale attributes {grad.forward} {
^bb0(%given_dx: !cell, %given_dy: !cell, %slope: f32):
  %dx = array.shaped %given_dx[] : !cell
  %dy = array.shaped %given_dy[] : !cell
  array.grid [] to [] {
    // CHECK: %[[DX:.*]] = array.shaped
    // CHECK: %[[DY:.*]] = array.shaped
    // CHECK: %[[READ:.*]] = array.load %[[DX]][]
    // CHECK: %[[SCALED:.*]] = grad.product %[[READ]], %arg2
    // CHECK: array.store %[[SCALED]], %[[DY]][]
    %read = grad.read %dx : (!cell) -> !tangent
    %scaled = grad.scale %read, %slope : (!tangent, f32) -> !tangent
    grad.write %scaled, %dy : (!tangent, !cell) -> ()
  }
}
