// RUN: kernelc-opt %s --map-to-rows | FileCheck %s --implicit-check-not=array.grid

// CHECK-LABEL: @once
// CHECK-NOT: scf.for
// CHECK: array.print
machine.func @once attributes {kernel = "k", slot_count = 0 : i32} {
  array.grid [] to [] {
    array.print ["once"] {isUnsigned = array<i1>}
  }
}

// A task's range counts points from zero, wherever the axis starts.
// CHECK-LABEL: @line
// CHECK-NEXT: ^bb0(%[[LOWER:.*]]: i64, %{{.*}}: i64, %[[BEGIN:.*]]: i64, %[[END:.*]]: i64, %{{.*}}: i32)
// CHECK-DAG: %[[FIRST:.*]] = arith.addi %[[BEGIN]], %[[LOWER]]
// CHECK-DAG: %[[LIMIT:.*]] = arith.addi %[[END]], %[[LOWER]]
// CHECK: scf.for %[[I:.*]] = %[[FIRST]] to %[[LIMIT]]
// CHECK-NEXT: array.print {{.*}}(%[[I]] : i64)
// CHECK-NEXT: } {machine.grid, machine.points, machine.row}
machine.func @line attributes {kernel = "k", slot_count = 2 : i32} {
^bb0(%lower: i64, %upper: i64):
  array.grid [%lower : i64] to [%upper : i64] {
  ^bb0(%i: i64):
    array.print ["", ""](%i : i64) {isUnsigned = array<i1: false>}
  }
}

// Planes and rows have a loop each, and no division within. The first and last of both may be partial.
// CHECK-LABEL: @volume
// CHECK: scf.for
// CHECK-NOT: arith.{{div|rem}}ui
// CHECK: %[[TOP:.*]] = arith.maxsi
// CHECK: %[[BOTTOM:.*]] = arith.minsi
// CHECK: scf.for %{{.*}} = %[[TOP]] to %[[BOTTOM]]
// CHECK-NOT: arith.{{div|rem}}ui
// CHECK-DAG: %[[FIRST:.*]] = arith.maxsi
// CHECK-DAG: %[[LIMIT:.*]] = arith.minsi
// CHECK: scf.for %{{.*}} = %[[FIRST]] to %[[LIMIT]]
// CHECK-NEXT: array.print
// CHECK-NEXT: } {machine.points, machine.row}
// CHECK-NEXT: }
// CHECK-NEXT: } {machine.grid}
machine.func @volume attributes {kernel = "k", slot_count = 0 : i32} {
  %zero = arith.constant 0 : i64
  %n = arith.constant 100 : i64
  array.grid [%zero, %zero, %zero : i64, i64, i64] to [%n, %n, %n : i64, i64, i64] {
  ^bb0(%z: i64, %y: i64, %x: i64):
    array.print ["", "", ""](%z, %y : i64, i64) {isUnsigned = array<i1: false, false>}
  }
}
