// RUN: kernelc-opt %s --convert-to-machine=narrow-offsets | FileCheck %s --implicit-check-not='!array.view'
// RUN: kernelc-opt %s --convert-to-machine | FileCheck %s --check-prefix=WIDE

!row = !array.view<f32, 1>
!image = !array.view<f32, 2>
!flags = !array.view<i1, 0>
!bodies = !array.view<!array.record<16, 8>, 1>

// The fast variant knows that the last axis is packed. The launcher has evaluated the prologue's conditions.
// CHECK-LABEL: machine.func @pixel_fast
// CHECK-NEXT: ^bb0({{.*}}, %[[P:[a-z0-9]+]]: !machine.ptr<f32>, %{{[a-z0-9]+}}: i32, %{{[a-z0-9]+}}: i32,
// CHECK-SAME: %[[ROW_STRIDE:[a-z0-9]+]]: i32, %{{[a-z0-9]+}}: i32, %[[Y:[a-z0-9]+]]: i32, %[[X:[a-z0-9]+]]: i32,
// CHECK-NOT: array.{{check|prefer}}
// CHECK: array.grid
// CHECK: array.check index
// CHECK: %[[ROW:.*]] = arith.muli %[[Y]], %[[ROW_STRIDE]]
// CHECK: %[[OFFSET:.*]] = arith.addi %[[ROW]], %[[X]]
// CHECK: machine.load %[[P]][%[[OFFSET]]] {invariant} : !machine.ptr<f32>, i32, f32
// WIDE-LABEL: machine.func @pixel_fast
// WIDE: machine.load {{.*}} : !machine.ptr<f32>, i64, f32
// WIDE-LABEL: machine.func @pixel_general
array.kernel @pixel.fast attributes {fast} {
^bb0(%given: !image, %y: i32, %x: i32, %n: i32, %holds: i1):
  %image = array.shaped %given[%n, %n : i32, i32] : !image
  array.check shape %holds, ""
  array.prefer %holds
  array.grid [] to [] {
    array.check index %holds, ""
    %v = array.load %image[%y, %x : i32, i32] {invariant} : !image
  }
}

// CHECK-LABEL: machine.func @pixel_general
// CHECK-COUNT-2: arith.muli {{.*}} : i64
// CHECK: machine.load {{.*}} : !machine.ptr<f32>, i64, f32
array.kernel @pixel {
^bb0(%given: !image, %y: i32, %x: i32, %n: i32):
  %image = array.shaped %given[%n, %n : i32, i32] : !image
  array.grid [] to [] {
    %v = array.load %image[%y, %x : i32, i32] : !image
  }
}

// The launcher never sees this array, so it cannot vouch for 32-bit offsets.
// CHECK-LABEL: machine.func @from_address_fast
// CHECK: machine.load {{.*}} : i64, i64, f32
array.kernel @from_address.fast attributes {fast} {
^bb0(%address: i64, %n: i32, %i: i32):
  array.grid [] to [] {
    %image = array.from_address %address[%n, %n : i32, i32] : !image
    %v = array.load %image[%i, %i : i32, i32] : !image
  }
}

// CHECK-LABEL: machine.func @field_fast
// CHECK: %[[FIELD:.*]] = arith.addi %{{.*}}, %c3_i32
// CHECK: machine.load %{{.*}}[%[[FIELD]]] : !machine.ptr<i8>, i32, f32
array.kernel @field.fast attributes {fast} {
^bb0(%given: !bodies, %n: i32, %i: i32):
  %bodies = array.shaped %given[%n : i32] : !bodies
  array.grid [] to [] {
    %masses = array.field %bodies at 12 [] : !bodies -> !row
    %v = array.load %masses[%i : i32] : !row
  }
}

// CHECK-LABEL: machine.func @booleans_are_bytes_general
// CHECK: %[[BYTE:.*]] = machine.load {{.*}}, i8
// CHECK: %[[FLAG:.*]] = arith.cmpi ne, %[[BYTE]], %c0_i8
// CHECK: %[[STORED:.*]] = arith.extui %[[FLAG]] : i1 to i8
// CHECK: machine.store %[[STORED]]
array.kernel @booleans_are_bytes {
^bb0(%given: !flags):
  %flags = array.shaped %given[] : !flags
  array.grid [] to [] {
    %flag = array.load %flags[] : !flags
    array.store %flag, %flags[] : !flags
  }
}

// CHECK-LABEL: machine.func @owned_add_fast
// CHECK-NOT: {{scf.if|machine.add }}
// CHECK: machine.load
// CHECK: arith.addf
// CHECK: machine.store
array.kernel @owned_add.fast attributes {fast} {
^bb0(%given: !row, %n: i32, %v: f32):
  %a = array.shaped %given[%n : i32] : !row
  array.grid [] to [] {
    array.accumulate shared_by owned %v, %a[%n : i32] : !row
  }
}

// No point owns an element of arrays that overlap, which the third slot tells.
// CHECK-LABEL: machine.func @owned_add_general
// CHECK: scf.if %arg2
// CHECK: machine.store
// CHECK: } else {
// CHECK: machine.add shared_by unknown
array.kernel @owned_add {
^bb0(%given: !row, %n: i32, %v: f32):
  %a = array.shaped %given[%n : i32] : !row
  array.grid [] to [] {
    array.accumulate shared_by owned %v, %a[%n : i32] : !row
  }
}
