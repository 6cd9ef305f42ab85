// RUN: kernelc-opt %s --classify-adds --verify-diagnostics | FileCheck %s

!row = !array.view<i32, 1>
!image = !array.view<i32, 2>

// An odd multiple maps different points to different elements even where it wraps; an even one does not.
// CHECK-LABEL: @multiples
array.kernel @multiples {
^bb0(%given_a: !row, %given_b: !row, %first: i32, %n: i32):
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %a = array.shaped %given_a[%n : i32] : !row
  %b = array.shaped %given_b[%n : i32] : !row
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %odd = arith.muli %i, %three : i32
    %shifted = arith.addi %odd, %first : i32
    // CHECK: array.accumulate shared_by owned
    array.accumulate %i, %a[%shifted : i32] : !row
    %even = arith.muli %i, %two : i32
    // CHECK: array.accumulate %
    array.accumulate %i, %b[%even : i32] : !row
  }
}

// Each add alone would be owned, but a point's second element is its neighbour's first.
// CHECK-LABEL: @neighbours_meet
// CHECK-NOT: shared_by
array.kernel @neighbours_meet {
^bb0(%given: !row, %first: i32, %n: i32):
  %one = arith.constant 1 : i32
  %a = array.shaped %given[%n : i32] : !row
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %next = arith.addi %i, %one : i32
    array.accumulate %i, %a[%i : i32] : !row
    array.accumulate %i, %a[%next : i32] : !row
  }
}

// CHECK-LABEL: @addresses_may_overlap
// CHECK-NOT: shared_by
array.kernel @addresses_may_overlap {
^bb0(%one_address: i64, %other_address: i64, %first: i32, %n: i32):
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %a = array.from_address %one_address[%n : i32] : !row
    %b = array.from_address %other_address[%n : i32] : !row
    array.accumulate %i, %a[%i : i32] : !row
    array.accumulate %i, %b[%i : i32] : !row
  }
}

// CHECK-LABEL: @two_axes
array.kernel @two_axes {
^bb0(%given_image: !image, %given_sums: !row, %first: i32, %n: i32):
  %image = array.shaped %given_image[%n, %n : i32, i32] : !image
  %sums = array.shaped %given_sums[%n : i32] : !row
  array.grid [%first, %first : i32, i32] to [%n, %n : i32, i32] {
  ^bb0(%y: i32, %x: i32):
    // CHECK: array.accumulate shared_by owned
    array.accumulate %x, %image[%x, %y : i32, i32] : !image
    // CHECK: array.accumulate shared_by grid
    array.accumulate %x, %sums[%first : i32] : !row
    // CHECK: array.accumulate shared_by row
    array.accumulate %x, %sums[%y : i32] : !row
    // CHECK: array.accumulate %
    array.accumulate %x, %sums[%x : i32] : !row
    scf.for %j = %first to %n step %n : i32 {
      // CHECK: array.accumulate shared_by neighbours
      array.accumulate %x, %sums[%j : i32] : !row
    }
  }
}

// A point must see its own add, which a private sum would hold back.
// CHECK-LABEL: @sum_is_read
// CHECK-NOT: shared_by
array.kernel @sum_is_read {
^bb0(%given: !row, %first: i32, %n: i32):
  %sums = array.shaped %given[%n : i32] : !row
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    array.accumulate %i, %sums[%first : i32] : !row
    %so_far = array.load %sums[%first : i32] : !row
  }
}

// CHECK-LABEL: @races
array.kernel @races {
^bb0(%given: !row, %first: i32, %n: i32):
  %a = array.shaped %given[%n : i32] : !row
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    // expected-warning @below {{several grid points assign this element}}
    array.store %i, %a[%first : i32] : !row
    %old = array.load %a[%first : i32] : !row
    %new = arith.addi %old, %n : i32
    // expected-warning @below {{several grid points assign this element}}
    array.store %new, %a[%first : i32] : !row

    // All points agree on the value, have an element each, or may be only one.
    array.store %n, %a[%first : i32] : !row
    array.store %i, %a[%i : i32] : !row
    %is_first = arith.cmpi eq, %i, %first : i32
    scf.if %is_first {
      array.store %i, %a[%first : i32] : !row
    }
  }
}
