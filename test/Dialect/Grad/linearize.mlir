// RUN: kernelc-opt %s --linearize | FileCheck %s

!cell = !array.view<f32, 0>

// CHECK-LABEL: @branch
array.kernel @branch attributes {grad.forward} {
^bb0(%given_y: !cell, %given_dy: !cell, %x: f32, %tangent: f32, %taken: i1):
  %y = array.shaped %given_y[] : !cell
  %dy = array.shaped %given_dy[] : !cell
  array.grid [] to [] {
    %pair = grad.pair %y, %dy : !cell, !cell
    // CHECK: %[[DX:.*]] = grad.given
    %dual = grad.dual %x, %tangent : f32, f32
    // CHECK: %[[IF:.*]]:3 = scf.if %{{.*}} -> (f32, f32, !grad.tangent<f32>)
    %results:2 = scf.if %taken -> (f32, f32) {
      // CHECK: %[[EXP:.*]] = math.exp
      // CHECK-NEXT: grad.scale %[[DX]], %[[EXP]]
      %exp = math.exp %dual : f32
      scf.yield %exp, %x : f32, f32
    } else {
      // CHECK: grad.zero
      scf.yield %x, %x : f32, f32
    }
    // CHECK: grad.write %[[IF]]#2
    array.store %results#0, %y[] : !cell
  }
}
