// RUN: kernelc-opt %s --choose-filters | FileCheck %s --check-prefix=SOFTWARE --implicit-check-not=array.sample
// RUN: kernelc-opt %s --choose-filters=hardware | FileCheck %s --check-prefix=HARDWARE --implicit-check-not=array.load

!line = !array.view<f32, 1>

// SOFTWARE: %[[TEXEL:.*]] = array.load
// SOFTWARE: array.store %[[TEXEL]]
// HARDWARE: %[[SAMPLE:.*]] = array.sample
// HARDWARE: array.store %[[SAMPLE]]
array.kernel @sampled {
^bb0(%given_texture: !line, %given_out: !line, %n: i32, %at: f32):
  %zero = arith.constant 0 : i32
  %texture = array.shaped %given_texture[%n : i32] {texel_rank = 1 : i32} : !line
  %out = array.shaped %given_out[%n : i32] : !line
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %texel = array.load %texture[%i : i32] : !line
    %sample = array.sample %texture[%at] or %texel : !line -> f32
    array.store %sample, %out[%i : i32] : !line
  }
}
