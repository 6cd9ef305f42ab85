// RUN: kernelc-opt %s --unroll-streams | FileCheck %s

!floats = !machine.ptr<f32>

// Four floats fill a wide load. The copy for unaligned arrays has no use for that.
// CHECK-LABEL: @stream
// CHECK: %[[SO_FAR:.*]] = scf.for %{{.*}} = %c0_i32 to %[[MIDDLE:.*]] step %c4_i32
// CHECK-COUNT-4: machine.load
// CHECK-NOT: machine.load
// CHECK: scf.for %{{.*}} = %[[MIDDLE]] to %{{.*}} step %c1_i32 iter_args(%{{.*}} = %[[SO_FAR]])
// CHECK: } else {
// CHECK-NOT: step %c4_i32
machine.func @stream attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !floats, %n: i32, %start: f32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %total = scf.for %j = %zero to %n step %one iter_args(%sum = %start) -> f32 : i32 {
      %v = machine.load %p[%j] {invariant} : !floats, i32, f32
      %next = arith.addf %sum, %v : f32
      scf.yield %next : f32
    }
  } else {
    scf.for %j = %zero to %n step %one : i32 {
      %v = machine.load %p[%j] {invariant} : !floats, i32, f32
    }
  }
}

// CHECK-LABEL: @loads_that_would_not_combine
// CHECK-NOT: machine.unroll
machine.func @loads_that_would_not_combine attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !floats, %first: i32, %n: i32, %inside: i1):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    scf.for %j = %first to %n step %one : i32 {
      %from_any_start = machine.load %p[%j] {invariant} : !floats, i32, f32
    }
    scf.for %j = %zero to %n step %one : i32 {
      %writable = machine.load %p[%j] : !floats, i32, f32
    }
    scf.for %j = %zero to %n step %one : i32 {
      %offset = arith.muli %j, %n : i32
      %down_a_column = machine.load %p[%offset] {invariant} : !floats, i32, f32
    }
    scf.for %j = %zero to %n step %one : i32 {
      array.check index %inside, ""
      %checked = machine.load %p[%j] {invariant} : !floats, i32, f32
    }
  }
}
