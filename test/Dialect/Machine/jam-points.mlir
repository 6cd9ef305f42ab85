// RUN: kernelc-opt %s --jam-points | FileCheck %s

!floats = !machine.ptr<f32>

// What is uniform is done once, unless it counts each run. The loop stays for incomplete groups.
// CHECK-LABEL: @interleaved
// CHECK-NEXT: ^bb0(%[[P:[a-z0-9]+]]: !machine.ptr<f32>, %[[Q:[a-z0-9]+]]: !machine.ptr<f32>,
// CHECK: %[[IS_WHOLE:.*]] = arith.cmpi eq, %{{.*}}, %c2_i32
// CHECK: scf.if %[[IS_WHOLE]]
// CHECK: machine.load %[[Q]]
// CHECK-NEXT: machine.load %[[P]][%[[FIRST:.*]]]
// CHECK-NEXT: machine.load %[[P]][%[[SECOND:.*]]]
// CHECK-NEXT: machine.store %{{.*}}, %[[P]][%[[FIRST]]]
// CHECK-NEXT: machine.store %{{.*}}, %[[P]][%[[SECOND]]]
// CHECK-COUNT-2: machine.add
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.for
machine.func @interleaved attributes {kernel = "k", slot_count = 4 : i32, points_per_thread = 2 : i32} {
^bb0(%p: !floats, %q: !floats, %first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  scf.for %i = %first to %limit step %one : i32 {
    %uniform = machine.load %q[%one] : !floats, i32, f32
    %own = machine.load %p[%i] : !floats, i32, f32
    machine.store %own, %p[%i] : !floats, i32, f32
    machine.add shared_by neighbours %uniform, %q[%first] : !floats, i32, f32
  } {machine.points}
}

// Points are jammed in a branch only if all of them take it.
// CHECK-LABEL: @divergent_branch
// CHECK: %[[FIRST_TAKES:.*]] = arith.cmpi sgt
// CHECK: %[[SECOND_TAKES:.*]] = arith.cmpi sgt
// CHECK: %[[ALL:.*]] = arith.andi %[[FIRST_TAKES]], %[[SECOND_TAKES]]
// CHECK: scf.if %[[ALL]]
// CHECK-NEXT: machine.store
// CHECK-NEXT: machine.store
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.if %[[FIRST_TAKES]]
// CHECK-NEXT: machine.store
// CHECK: scf.if %[[SECOND_TAKES]]
// CHECK-NEXT: machine.store
machine.func @divergent_branch attributes {kernel = "k", slot_count = 4 : i32, points_per_thread = 2 : i32} {
^bb0(%p: !floats, %v: f32, %first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  scf.for %i = %first to %limit step %one : i32 {
    %is_inner = arith.cmpi sgt, %i, %one : i32
    scf.if %is_inner {
      machine.store %v, %p[%i] : !floats, i32, f32
    }
  } {machine.points}
}

// The trips of the user's own loop may depend on each other.
// CHECK-LABEL: @other_loop
// CHECK-NOT: scf.if
machine.func @other_loop attributes {kernel = "k", slot_count = 4 : i32, points_per_thread = 2 : i32} {
^bb0(%p: !floats, %v: f32, %first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  scf.for %j = %first to %limit step %one : i32 {
    machine.store %v, %p[%j] : !floats, i32, f32
  }
}

// Unaligned arrays run a thread's trips as one. Past the end of the row, the first point runs again and adds nothing.
// CHECK-LABEL: @unaligned
// CHECK-NEXT: ^bb0(%[[P:[a-z0-9]+]]: {{[^%]*}}%{{[^%]*}}%{{[^%]*}}%[[COUNT:.*]]: i32, %[[THREADS:.*]]: i32)
// CHECK: %[[STEP:.*]] = arith.muli %[[THREADS]], %c2_i32
// CHECK-NEXT: scf.for unsigned %[[FIRST:.*]] = %{{.*}} to %[[COUNT]] step %[[STEP]]
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[FIRST]], %[[THREADS]] :
// CHECK: %[[EXISTS:.*]] = arith.cmpi ult, %[[NEXT]], %[[COUNT]]
// CHECK: %[[SECOND:.*]] = arith.select %[[EXISTS]], %[[NEXT]], %[[FIRST]]
// CHECK-NEXT: machine.load
// CHECK-NEXT: %[[OLD:.*]] = machine.load %[[P]][%[[SECOND]]]
// CHECK-COUNT-2: arith.negf
// CHECK-COUNT-2: machine.store
// CHECK: %[[SHARE:.*]] = arith.select %[[EXISTS]], %[[OLD]], %cst
// CHECK: machine.add {{.*}} %[[SHARE]],
// CHECK-NEXT: } {machine.row}
machine.func @unaligned attributes {kernel = "k", slot_count = 4 : i32, points_per_thread = 2 : i32} {
^bb0(%p: !floats, %q: !floats, %thread: i32, %count: i32, %threads: i32):
  scf.for unsigned %i = %thread to %count step %threads : i32 {
    %old = machine.load %p[%i] : !floats, i32, f32
    %new = arith.negf %old : f32
    machine.store %new, %p[%i] : !floats, i32, f32
    machine.add shared_by neighbours %old, %q[%count] : !floats, i32, f32
  } {machine.row, machine.jammed_trips}
}

// Under a branch the second run of a point would come after the first, and undo it.
// CHECK-LABEL: @unrepeatable
// CHECK-NOT: arith.select
machine.func @unrepeatable attributes {kernel = "k", slot_count = 4 : i32, points_per_thread = 2 : i32} {
^bb0(%p: !floats, %thread: i32, %count: i32, %threads: i32):
  scf.for unsigned %i = %thread to %count step %threads : i32 {
    %is_inner = arith.cmpi sgt, %i, %thread : i32
    scf.if %is_inner {
      %old = machine.load %p[%i] : !floats, i32, f32
      %new = arith.negf %old : f32
      machine.store %new, %p[%i] : !floats, i32, f32
    }
  } {machine.row, machine.jammed_trips}
}
