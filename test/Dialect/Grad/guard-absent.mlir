// RUN: kernelc-opt %s --guard-absent | FileCheck %s

!cell = !array.view<f32, 0>

// CHECK-LABEL: @buffers
array.kernel @buffers attributes {grad.reverse} {
^bb0(%given_optional: !cell, %given_required: !cell, %zero: f32):
  %optional = array.shaped %given_optional[] {array.optional} : !cell
  %required = array.shaped %given_required[] {grad.required} : !cell
  array.grid [] to [] {
    // CHECK: array.present
    // CHECK-NEXT: %[[V:.*]] = scf.if
    // CHECK-NEXT: array.load
    %v = array.load %optional[] : !cell
    array.store %zero, %optional[] : !cell
    // CHECK: array.accumulate %[[V]]
    array.accumulate %v, %required[] : !cell
    // The store has moved to the end.
    // CHECK: array.present
    // CHECK-NEXT: scf.if
    // CHECK-NEXT: array.store
  }
}
