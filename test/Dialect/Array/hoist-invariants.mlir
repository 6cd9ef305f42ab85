// RUN: kernelc-opt %s --hoist-invariants | FileCheck %s

!row = !array.view<f32, 1>

// A loop with no trips must neither fault nor load, so a branch guards what is not plain arithmetic.
// CHECK-LABEL: @load_takes_its_check
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult
// CHECK: %[[RUNS:.*]] = arith.cmpi slt
// CHECK: scf.if %[[RUNS]]
// CHECK-NEXT: array.check index %[[INSIDE]]
// CHECK-NEXT: array.load
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: scf.for
// CHECK-NEXT: array.store
array.kernel @load_takes_its_check {
^bb0(%given_a: !row, %given_out: !row, %n: i32, %k: i32, %first: i32, %step: i32):
  %a = array.shaped %given_a[%n : i32] : !row
  %out = array.shaped %given_out[%n : i32] : !row
  array.grid [] to [] {
    scf.for %j = %first to %n step %step : i32 {
      %inside = arith.cmpi ult, %k, %n : i32
      array.check index %inside, ""
      %v = array.load %a[%k : i32] {invariant} : !row
      %square = arith.mulf %v, %v : f32
      array.store %square, %out[%j : i32] : !row
    }
  }
}

// CHECK-LABEL: @writable_or_conditional
// CHECK-NOT: array.load
// CHECK: scf.for
// CHECK-NEXT: array.load
// CHECK-NEXT: scf.if
// CHECK-NEXT: array.load
array.kernel @writable_or_conditional {
^bb0(%given: !row, %n: i32, %k: i32, %wanted: i1):
  %a = array.shaped %given[%n : i32] : !row
  array.grid [] to [] {
    scf.for %j = %k to %n step %k : i32 {
      %writable = array.load %a[%k : i32] : !row
      scf.if %wanted {
        %conditional = array.load %a[%k : i32] {invariant} : !row
      }
    }
  }
}

// CHECK-LABEL: @assertion_guards_what_follows
// CHECK: scf.for
// CHECK-NEXT: array.check assertion
// CHECK-NEXT: array.check index
// CHECK-NEXT: array.load
array.kernel @assertion_guards_what_follows {
^bb0(%given: !row, %n: i32, %k: i32):
  %a = array.shaped %given[%n : i32] : !row
  array.grid [] to [] {
    scf.for %j = %k to %n step %k : i32 {
      %inside = arith.cmpi ult, %k, %n : i32
      array.check assertion %inside, ""
      array.check index %inside, ""
      %v = array.load %a[%k : i32] {invariant} : !row
    }
  }
}

// The index is checked against a slice that grows with the counter. That check stays, so the load needs another.
// CHECK-LABEL: @load_is_never_unchecked
// CHECK: array.check index
// CHECK: array.load
array.kernel @load_is_never_unchecked {
^bb0(%given: !row, %n: i32, %k: i32, %step: i32):
  %a = array.shaped %given[%n : i32] : !row
  array.grid [] to [] {
    scf.for %j = %step to %n step %step : i32 {
      %inside = arith.cmpi ult, %k, %j : i32
      array.check index %inside, ""
      %v = array.load %a[%k : i32] {invariant} : !row
    }
  }
}

// The test of a `while` always runs, but its body may not.
// CHECK-LABEL: @while_loop
// CHECK: array.load
// CHECK: arith.mulf
// CHECK: scf.while
// CHECK: } do {
// CHECK-NEXT: array.load
array.kernel @while_loop {
^bb0(%given: !row, %n: i32, %k: i32, %again: i1):
  %a = array.shaped %given[%n : i32] : !row
  array.grid [] to [] {
    scf.while : () -> () {
      %in_test = array.load %a[%k : i32] {invariant} : !row
      scf.condition(%again)
    } do {
      %in_body = array.load %a[%n : i32] {invariant} : !row
      %two = arith.constant 2.0 : f32
      %four = arith.mulf %two, %two : f32
      scf.yield
    }
  }
}
