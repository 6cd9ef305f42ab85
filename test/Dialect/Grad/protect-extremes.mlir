// RUN: kernelc-opt %s --protect-extremes | FileCheck %s

!cell = !array.view<f32, 0>

// CHECK-LABEL: @derivative
array.kernel @derivative attributes {grad.forward} {
^bb0(%given_y: !cell, %a: f32, %b: f32):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    // CHECK: grad.extreme %arg1, %arg2 : f32
    %larger = arith.maxnumf %a, %b : f32
    array.store %larger, %y[] : !cell
  }
}

// CHECK-LABEL: @ordinary
array.kernel @ordinary {
^bb0(%given_y: !cell, %a: f32, %b: f32):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    // CHECK: arith.maxnumf
    %larger = arith.maxnumf %a, %b : f32
    array.store %larger, %y[] : !cell
  }
}
