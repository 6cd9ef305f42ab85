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

// A step is tested once, and its seed is zeroed by a step of its own.
// CHECK-LABEL: @steps
// CHECK: array.present
// CHECK-NEXT: scf.if
// CHECK-NEXT: tile.each
// CHECK-NOT: array.present
// CHECK: array.load
// CHECK-NOT: {{array.present|array.store}}
// CHECK: tile.each
// CHECK-NOT: array.store
// CHECK: array.present
// CHECK-NEXT: scf.if
// CHECK-NEXT: tile.each
// CHECK-NEXT: ^bb0(%[[K:.*]]: i32):
// CHECK-NEXT: %[[TWICE:.*]] = arith.addi %[[K]], %[[K]]
// CHECK-NEXT: array.store %{{.*}}[%[[TWICE]] : i32]
array.kernel @steps attributes {grad.reverse, tile.program} {
^bb0(%given: !array.view<f32, 1>, %n: i32, %zero: f32):
  %seeds = array.shaped %given[%n : i32] {array.optional} : !array.view<f32, 1>
  array.grid [] to [] {
    %tile = array.local [8] : !array.view<f32, 1>
    tile.each [8] {
    ^bb0(%k: i32):
      %twice = arith.addi %k, %k : i32
      %seed = array.load %seeds[%twice : i32] : !array.view<f32, 1>
      array.store %zero, %seeds[%twice : i32] : !array.view<f32, 1>
      array.accumulate %seed, %tile[%k : i32] : !array.view<f32, 1>
      tile.yield
    }
  }
}
