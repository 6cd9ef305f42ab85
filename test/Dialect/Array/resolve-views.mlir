// RUN: kernelc-opt %s --resolve-views --split-input-file --verify-diagnostics | FileCheck %s

!row = !array.view<f32, 1>
!image = !array.view<f32, 2>
!bodies = !array.view<!array.record<16, 4>, 1>
!body = !array.view<!array.record<16, 4>, 0>

// CHECK-LABEL: @slice_of_a_column
// CHECK-NEXT: ^bb0(%{{.*}}: !array.view<f32, 2>, %{{.*}}: i32, %[[X:.*]]: i32, %[[START:.*]]: i32, %[[K:.*]]: i64)
// CHECK: %[[IMAGE:.*]] = array.shaped
// CHECK: %[[WIDE_START:.*]] = arith.extsi %[[START]]
// CHECK: %[[Y:.*]] = arith.addi %[[WIDE_START]], %[[K]]
// CHECK: array.load %[[IMAGE]][%[[Y]], %[[X]] : i64, i32]
array.kernel @slice_of_a_column {
^bb0(%given: !image, %n: i32, %x: i32, %start: i32, %k: i64):
  %image = array.shaped %given[%n, %n : i32, i32] : !image
  array.grid [] to [] {
    %column = array.pick %image axis 1 at %x : i32 : !image -> !row
    %part = array.slice %column axis 0 at %start length %n : i32 : !row
    %v = array.load %part[%k : i64] : !row
  }
}

// CHECK-LABEL: @field_of_one_record
// CHECK-NEXT: ^bb0(%{{.*}}, %{{.*}}: i32, %[[I:.*]]: i32, %[[COMPONENT:.*]]: i32)
// CHECK: %[[BODIES:.*]] = array.shaped
// CHECK: %[[POSITIONS:.*]] = array.field %[[BODIES]] at 4 [3]
// CHECK: array.load %[[POSITIONS]][%[[I]], %[[COMPONENT]] : i32, i32]
array.kernel @field_of_one_record {
^bb0(%given: !bodies, %n: i32, %i: i32, %component: i32):
  %bodies = array.shaped %given[%n : i32] : !bodies
  array.grid [] to [] {
    %body = array.pick %bodies axis 0 at %i : i32 : !bodies -> !body
    %position = array.field %body at 4 [3] : !body -> !row
    %v = array.load %position[%component : i32] : !row
  }
}

// CHECK-LABEL: @choice_of_arrays
// CHECK: %[[A:.*]] = array.shaped
// CHECK: %[[B:.*]] = array.shaped
// CHECK: scf.if
// CHECK-NEXT: array.store %{{.*}}, %[[A]][
// CHECK-NEXT: else
// CHECK-NEXT: array.store %{{.*}}, %[[B]][
// CHECK-NOT: array.store
array.kernel @choice_of_arrays {
^bb0(%given_a: !row, %given_b: !row, %n: i32, %first: i1, %v: f32):
  %a = array.shaped %given_a[%n : i32] : !row
  %b = array.shaped %given_b[%n : i32] : !row
  array.grid [] to [] {
    %chosen = arith.select %first, %a, %b : !row
    array.store %v, %chosen[%n : i32] : !row
  }
}

// The row number is computed in the branch, where it must stay, and reaches the load as a result.
// CHECK-LABEL: @view_from_a_branch
// CHECK: %[[IMAGE:.*]] = array.shaped
// CHECK: %[[LINE:.*]] = array.shaped
// CHECK: %[[RESULTS:.*]]:2 = scf.if
// CHECK-NEXT: arith.divsi
// CHECK: array.load %[[IMAGE]][%[[RESULTS]]#1,
// CHECK: else
// CHECK: array.load %[[LINE]][
array.kernel @view_from_a_branch {
^bb0(%given_image: !image, %given_line: !row, %n: i32, %first: i1):
  %image = array.shaped %given_image[%n, %n : i32, i32] : !image
  %line = array.shaped %given_line[%n : i32] : !row
  array.grid [] to [] {
    %chosen = scf.if %first -> !row {
      %y = arith.divsi %n, %n : i32
      %row = array.pick %image axis 0 at %y : i32 : !image -> !row
      scf.yield %row : !row
    } else {
      scf.yield %line : !row
    }
    %v = array.load %chosen[%n : i32] : !row
  }
}

// -----

array.kernel @address_of_a_local {
  array.grid [] to [] {
    %stack = array.local [4] : !array.view<f32, 1>
    // expected-error @below {{a local array has no address}}
    %address = array.address_of %stack : !array.view<f32, 1>
  }
}
