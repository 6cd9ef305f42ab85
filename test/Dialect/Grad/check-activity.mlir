// RUN: kernelc-opt %s --check-activity --verify-diagnostics

!cell = !array.view<f32, 0>

array.kernel @no_rule attributes {grad.forward} {
^bb0(%given_y: !cell, %x: f32, %tangent: f32):
  %y = array.shaped %given_y[] : !cell
  array.grid [] to [] {
    %constant = math.acosh %x : f32
    %dual = grad.dual %x, %tangent : f32, f32
    // expected-error @+1 {{this operation has no derivative}}
    %active = math.acosh %dual : f32
  }
}
