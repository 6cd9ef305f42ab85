// RUN: kernelc-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{must end with a grid}}
array.kernel @no_grid {
  %one = arith.constant 1 : i32
}

// -----

// expected-error @below {{must shape argument 1 once}}
array.kernel @unshaped {
^bb0(%n: i32, %a: !array.view<f32, 1>):
  array.grid [] to [] {}
}

// -----

array.kernel @shapes_a_local {
^bb0(%n: i32):
  %a = array.local [4] : !array.view<f32, 1>
  // expected-error @below {{applies to a kernel's argument}}
  %b = array.shaped %a[%n : i32] : !array.view<f32, 1>
  array.grid [] to [] {}
}

// -----

array.kernel @too_few_extents {
^bb0(%n: i32, %a: !array.view<f32, 2>):
  // expected-error @below {{has 1 extents for a view of rank 2}}
  %b = array.shaped %a[%n : i32] : !array.view<f32, 2>
  array.grid [] to [] {}
}

// -----

array.kernel @mixed_bounds {
^bb0(%lower: i32, %upper: i64):
  // expected-error @below {{needs bounds and an index of one type for each axis}}
  array.grid [%lower : i32] to [%upper : i64] {
  ^bb0(%i: i32):
  }
}

// -----

array.kernel @preference_in_the_grid {
^bb0(%suits: i1):
  array.grid [] to [] {
    // expected-error @below {{expects parent op 'array.kernel'}}
    array.prefer %suits
  }
}

// -----

func.func @too_few_indices(%a: !array.view<f32, 2>, %i: i32) {
  // expected-error @below {{has 1 indices for a view of rank 2}}
  %v = array.load %a[%i : i32] : !array.view<f32, 2>
  return
}

// -----

func.func @other_element(%a: !array.view<f32, 1>, %i: i32) {
  // expected-error @below {{is an element of the view}}
  "array.store"(%i, %a, %i) : (i32, !array.view<f32, 1>, i32) -> ()
  return
}

// -----

func.func @narrow_index(%a: !array.view<f32, 1>, %i: i8) {
  // expected-error @below {{signed index}}
  %v = array.load %a[%i : i8] : !array.view<f32, 1>
  return
}

// -----

func.func @local_of_other_rank() {
  // expected-error @below {{has 2 extents for a view of rank 1}}
  %a = array.local [2, 2] : !array.view<f32, 1>
  return
}

// -----

func.func @address_without_extents(%address: i64) {
  // expected-error @below {{has 0 extents for a view of rank 1}}
  %a = array.from_address %address[] : !array.view<f32, 1>
  return
}

// -----

func.func @pick_keeps_the_axis(%a: !array.view<f32, 2>, %i: i32) {
  // expected-error @below {{must give its source's type with one axis fewer}}
  %b = array.pick %a axis 0 at %i : i32 : !array.view<f32, 2> -> !array.view<f32, 2>
  return
}

// -----

func.func @pick_of_no_axis(%a: !array.view<f32, 2>, %i: i32) {
  // expected-error @below {{names axis 2 of a view of rank 2}}
  %b = array.pick %a axis 2 at %i : i32 : !array.view<f32, 2> -> !array.view<f32, 1>
  return
}

// -----

func.func @slice_of_no_axis(%a: !array.view<f32, 1>, %i: i32) {
  // expected-error @below {{names axis 1 of a view of rank 1}}
  %b = array.slice %a axis 1 at %i length %i : i32 : !array.view<f32, 1>
  return
}

// -----

func.func @extent_of_no_axis(%a: !array.view<f32, 1>) {
  // expected-error @below {{names axis 1 of a view of rank 1}}
  %n = array.extent %a axis 1 : !array.view<f32, 1> -> i32
  return
}

// -----

func.func @field_of_scalars(%a: !array.view<f32, 1>) {
  // expected-error @below {{must turn records into scalars}}
  %b = array.field %a at 0 [] : !array.view<f32, 1> -> !array.view<f32, 1>
  return
}

// -----

func.func @misaligned_field(%a: !array.view<!array.record<16, 4>, 1>) {
  // expected-error @below {{must be aligned, and lie within the record}}
  %b = array.field %a at 2 [] : !array.view<!array.record<16, 4>, 1> -> !array.view<f32, 1>
  return
}

// -----

func.func @field_past_the_end(%a: !array.view<!array.record<16, 4>, 1>) {
  // expected-error @below {{must be aligned, and lie within the record}}
  %b = array.field %a at 8 [3] : !array.view<!array.record<16, 4>, 1> -> !array.view<f32, 2>
  return
}

// -----

func.func @too_many_values(%holds: i1, %i: i32) {
  // expected-error @below {{reports at most three values}}
  array.check index %holds, "{} {} {} {}" (%i, %i, %i, %i : i32, i32, i32, i32)
  return
}

// -----

func.func @too_few_texts(%x: f32) {
  // expected-error @below {{needs a text on both sides of each value}}
  array.print ["x = "](%x : f32) {isUnsigned = array<i1: false>}
  return
}

// -----

// expected-error @+1 {{has bytes that do not fill its shape}}
array.storage @short : !array.view<i32, 1> [2] = [1, 0, 0, 0]

// -----

func.func @missing_storage() {
  // expected-error @+1 {{must name a storage of its type}}
  %0 = array.storage_view @none : !array.view<i32, 0>
  return
}
