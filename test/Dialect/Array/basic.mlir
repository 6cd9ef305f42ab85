// Every op prints as it was written, and survives the generic form.
// RUN: kernelc-opt %s | kernelc-opt | FileCheck %s
// RUN: kernelc-opt %s --mlir-print-op-generic | kernelc-opt | FileCheck %s

!row = !array.view<f32, 1>
!image = !array.view<f32, 2>
!counts = !array.view<i32, 1>
!bodies = !array.view<!array.record<16, 4>, 1>

// CHECK: array.storage @hits : !array.view<i32, 1> [16]{{$}}
array.storage @hits : !counts [16]
// CHECK: array.storage @table : !array.view<i8, 1> [3] = [1, 2, -1]
array.storage @table : !array.view<i8, 1> [3] = [1, 2, -1]

// CHECK-LABEL: array.kernel @runs_once {
// CHECK-NEXT: array.grid [] to{{ ?}}[]
array.kernel @runs_once {
  array.grid [] to [] {}
}

// CHECK-LABEL: array.kernel @prologue.fast attributes {axis_order = array<i32: 1, 0>, fast, fastmath, unchecked}
array.kernel @prologue.fast attributes {fast, fastmath, unchecked, axis_order = array<i32: 1, 0>} {
^bb0(%given: !image, %w: i32, %first: i32, %suits: i1):
  // CHECK: %[[H:.*]] = array.extent %[[GIVEN:.*]] axis 0 : !array.view<f32, 2> -> i32
  %h = array.extent %given axis 0 : !image -> i32
  // CHECK: array.shaped %[[GIVEN]][%[[H]], %[[W:.*]] : i32, i32] : !array.view<f32, 2>
  %image = array.shaped %given[%h, %w : i32, i32] : !image
  // CHECK: array.prefer %
  array.prefer %suits
  // CHECK: array.grid [%{{.*}}, %{{.*}} : i32, i32] to{{ ?}}[%[[W]], %[[H]] : i32, i32]
  array.grid [%first, %first : i32, i32] to [%w, %h : i32, i32] {
  ^bb0(%x: i32, %y: i32):
  }
}

// CHECK-LABEL: @views
func.func @views(%address: i64, %n: i32, %bodies: !bodies) {
  // CHECK: array.from_address %{{.*}}[%{{.*}}, %{{.*}} : i32, i32] : !array.view<f32, 2>
  %image = array.from_address %address[%n, %n : i32, i32] : !image
  // CHECK: array.pick %{{.*}} axis 1 at %{{.*}} : i32 : !array.view<f32, 2> -> !array.view<f32, 1>
  %column = array.pick %image axis 1 at %n : i32 : !image -> !row
  // CHECK: array.slice %{{.*}} axis 0 at %{{.*}} length %{{.*}} : i32 : !array.view<f32, 1>
  %part = array.slice %column axis 0 at %n length %n : i32 : !row
  // CHECK: array.field %{{.*}} at 4 [3] : !array.view<!array.record<16, 4>, 1> -> !array.view<f32, 2>
  %positions = array.field %bodies at 4 [3] : !bodies -> !image
  // CHECK: array.local [8] : !array.view<i32, 1>
  %stack = array.local [8] : !counts
  // CHECK: array.storage_view @hits : !array.view<i32, 1>
  %hits = array.storage_view @hits : !counts
  // CHECK: array.address_of %{{.*}} : !array.view<f32, 1>
  %start = array.address_of %part : !row
  return
}

// CHECK-LABEL: @accesses
func.func @accesses(%counts: !counts, %total: !array.view<i32, 0>, %i: i64) {
  // CHECK: array.load %{{.*}}[%{{.*}} : i64] {invariant} : !array.view<i32, 1>
  %v = array.load %counts[%i : i64] {invariant} : !counts
  // CHECK: array.store %{{.*}}, %{{.*}}[] : !array.view<i32, 0>
  array.store %v, %total[] : !array.view<i32, 0>
  // CHECK: array.accumulate %
  array.accumulate %v, %counts[%i : i64] : !counts
  // CHECK: array.accumulate shared_by grid %
  array.accumulate shared_by grid %v, %total[] : !array.view<i32, 0>
  // CHECK: array.atomic umax %
  %old = array.atomic umax %v, %counts[%i : i64] : !counts
  // CHECK: array.compare_and_swap %{{.*}}, %{{.*}}, %{{.*}}[%{{.*}} : i64]
  %seen = array.compare_and_swap %old, %v, %counts[%i : i64] : !counts
  return
}

// CHECK-LABEL: @scalars
func.func @scalars(%holds: i1, %n: i32, %x: f32) {
  // CHECK: array.check index %{{.*}}, "index {}" (%{{.*}} : i32)
  array.check index %holds, "index {}" (%n : i32)
  // CHECK: array.check assertion %{{.*}}, "plain"{{$}}
  array.check assertion %holds, "plain"
  // CHECK: array.assume %
  array.assume %holds
  // CHECK: array.div unsigned %{{.*}}, %{{.*}} : i32
  %quotient = array.div unsigned %n, %n : i32
  // CHECK: array.rem %{{.*}}, %{{.*}} : i32
  %remainder = array.rem %n, %n : i32
  // CHECK: array.to_integer unsigned %{{.*}} : f32 -> i8
  %byte = array.to_integer unsigned %x : f32 -> i8
  // CHECK: array.print ["x = ", "."](%{{.*}} : f32)
  array.print ["x = ", "."](%x : f32) {isUnsigned = array<i1: false>}
  return
}
