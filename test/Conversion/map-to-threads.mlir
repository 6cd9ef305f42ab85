// RUN: kernelc-opt %s --map-to-threads | FileCheck %s --implicit-check-not=array.grid

!floats = !machine.ptr<f32>

// Of all the threads that are launched, one runs the body.
// CHECK-LABEL: @once
// CHECK-DAG: machine.thread_index 0
// CHECK-DAG: machine.thread_index 1
// CHECK-DAG: machine.thread_index 2
// CHECK: scf.if
// CHECK-NEXT: array.print
machine.func @once attributes {kernel = "k", slot_count = 0 : i32} {
  array.grid [] to [] {
    array.print ["once"] {isUnsigned = array<i1>}
  }
}

// Each axis has a dimension of the launch, so no index needs a division. The general variant counts in 64 bits.
// CHECK-LABEL: @volume
// CHECK-NOT: {{div|rem}}ui
// CHECK: %[[FIRST:.*]] = machine.thread_index 2 : i64
// CHECK: %[[STEP:.*]] = machine.thread_count 2 : i64
// CHECK: scf.for unsigned %{{.*}} = %[[FIRST]] to %{{.*}} step %[[STEP]]
// CHECK-NOT: {{div|rem}}ui
// CHECK: machine.thread_index 1
// CHECK: scf.for
// CHECK: machine.thread_index 0
// CHECK: scf.for
// CHECK-NOT: {{div|rem}}ui
// CHECK: } {machine.row
// CHECK: } {machine.grid
machine.func @volume attributes {kernel = "k", slot_count = 2 : i32} {
^bb0(%first: i32, %n: i32):
  array.grid [%first, %first, %first : i32, i32, i32] to [%n, %n, %n : i32, i32, i32] {
  ^bb0(%z: i32, %y: i32, %x: i32):
  }
}

// A thread takes as many points as fill 16 bytes, unless the arrays turn out not to be aligned.
// CHECK-LABEL: @floats
// CHECK-SAME: block_shape = array<i32: 256, 1, 1>
// CHECK-SAME: points_per_thread = 4
// CHECK: %[[ALIGNED:.*]] = machine.aligned
// CHECK: scf.if %[[ALIGNED]]
// CHECK: machine.thread_index 0 : i32
// CHECK: } {machine.points
// CHECK: } else {
// CHECK-NOT: machine.points
// CHECK: machine.store
// CHECK-NOT: machine.points
machine.func @floats attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !floats, %v: f32, %first: i32, %n: i32):
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    machine.store %v, %p[%i] : !floats, i32, f32
  }
}

// CHECK-LABEL: @doubles
// CHECK-SAME: points_per_thread = 2
machine.func @doubles attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !machine.ptr<f64>, %v: f64, %first: i32, %n: i32):
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    machine.store %v, %p[%i] : !machine.ptr<f64>, i32, f64
  }
}

// CHECK-LABEL: @scatter
// CHECK-NOT: {{points_per_thread|machine.points|persistent}}
machine.func @scatter attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !floats, %v: f32, %first: i32, %n: i32):
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %square = arith.muli %i, %i : i32
    machine.store %v, %p[%square] : !floats, i32, f32
  }
}

// Neighbouring rows read the same cache lines, so a block covers a patch.
// CHECK-LABEL: @stencil
// CHECK-SAME: block_shape = array<i32: 32, 8, 1>
machine.func @stencil attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !floats, %first: i32, %n: i32):
  array.grid [%first, %first : i32, i32] to [%n, %n : i32, i32] {
  ^bb0(%y: i32, %x: i32):
    %row = arith.muli %y, %n : i32
    %here = arith.addi %row, %x : i32
    %below = arith.addi %here, %n : i32
    %a = machine.load %p[%here] : !floats, i32, f32
    %b = machine.load %p[%below] : !floats, i32, f32
  }
}

// CHECK-LABEL: @sum
// CHECK-SAME: persistent
machine.func @sum attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !floats, %v: f32, %first: i32, %n: i32):
  array.grid [%first : i32] to [%n : i32] {
  ^bb0(%i: i32):
    machine.add shared_by grid %v, %p[%first] : !floats, i32, f32
  }
}
