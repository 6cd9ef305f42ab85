// RUN: kernelc-opt %s --transpose | FileCheck %s

!cell = !array.view<f32, 0>
!tangent = !grad.tangent<f32>

// CHECK-LABEL: @scale
array.kernel @scale attributes {grad.reverse} {
^bb0(%given_dx: !cell, %given_dy: !cell, %slope: f32):
  %dx = array.shaped %given_dx[] : !cell
  %dy = array.shaped %given_dy[] : !cell
  array.grid [] to [] {
    // CHECK: %[[DX:.*]] = array.shaped
    // CHECK: %[[DY:.*]] = array.shaped
    // CHECK: %[[SEED:.*]] = array.load %[[DY]][]
    // CHECK: array.store %cst, %[[DY]][]
    // CHECK: %[[SCALED:.*]] = grad.product %[[SEED]], %arg2
    // CHECK: array.accumulate %[[SCALED]], %[[DX]][]
    %read = grad.read %dx : (!cell) -> !tangent
    %scaled = grad.scale %read, %slope : (!tangent, f32) -> !tangent
    grad.write %scaled, %dy : (!tangent, !cell) -> ()
  }
}

// CHECK-LABEL: @contested
array.kernel @contested attributes {grad.reverse} {
^bb0(%given_dx: !cell, %given_dy: !cell):
  %dx = array.shaped %given_dx[] : !cell
  %dy = array.shaped %given_dy[] : !cell
  array.grid [] to [] {
    // CHECK: %[[SEED:.*]] = array.atomic exchange
    // CHECK: array.accumulate %[[SEED]]
    %read = grad.read %dx : (!cell) -> !tangent
    grad.write %read, %dy {contested} : (!tangent, !cell) -> ()
  }
}
