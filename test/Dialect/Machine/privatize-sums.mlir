// RUN: kernelc-opt %s --privatize-sums=gpu | FileCheck %s

!floats = !machine.ptr<f32>

// CHECK-LABEL: @grid_and_row
// CHECK-NEXT: ^bb0(%[[P:.*]]: !machine.ptr<f32>, %{{.*}}: f32, %[[FIRST:[a-z0-9]+]]: i32,
// CHECK: %[[OF_GRID:.*]] = machine.sum
// CHECK: scf.for %[[Y:[a-z0-9]+]] =
// CHECK: %[[OFFSET:.*]] = arith.addi %[[Y]]
// CHECK: %[[OF_ROW:.*]] = machine.sum
// CHECK: scf.for
// CHECK-NEXT: machine.increase %[[OF_GRID]]
// CHECK-NEXT: machine.increase %[[OF_GRID]]
// CHECK-NEXT: machine.increase %[[OF_ROW]]
// CHECK-NEXT: } {machine.row}
// CHECK: %[[ROW_TOTAL:.*]] = machine.total %[[OF_ROW]]
// CHECK: machine.add shared_by neighbours %[[ROW_TOTAL]], %[[P]][%[[OFFSET]]]
// CHECK: } {machine.grid}
// CHECK: %[[GRID_TOTAL:.*]] = machine.total %[[OF_GRID]]
// CHECK: machine.add shared_by neighbours %[[GRID_TOTAL]], %[[P]][%[[FIRST]]]
// CHECK-NOT: machine.add
machine.func @grid_and_row attributes {kernel = "k", slot_count = 5 : i32} {
^bb0(%p: !floats, %v: f32, %first: i32, %n: i32, %step: i32):
  scf.for %y = %first to %n step %step : i32 {
    scf.for %x = %first to %n step %step : i32 {
      %offset = arith.addi %y, %n : i32
      machine.add shared_by grid %v, %p[%first] : !floats, i32, f32
      machine.add shared_by grid %v, %p[%first] : !floats, i32, f32
      machine.add shared_by row %v, %p[%offset] : !floats, i32, f32
    } {machine.row}
  } {machine.grid}
}

// A sum of nothing is not added, since its index was never checked.
// CHECK-LABEL: @halves_are_summed_in_f32
// CHECK: machine.sum : !machine.sum<f32>
// CHECK: %[[TOTAL:.*]] = machine.total
// CHECK: %[[IS_SOMETHING:.*]] = arith.cmpf une, %[[TOTAL]]
// CHECK: scf.if %[[IS_SOMETHING]]
// CHECK: arith.truncf %[[TOTAL]] : f32 to f16
// CHECK: machine.add shared_by unknown
machine.func @halves_are_summed_in_f32 attributes {kernel = "k", slot_count = 4 : i32} {
^bb0(%p: !machine.ptr<f16>, %v: f16, %first: i32, %n: i32):
  scf.for %i = %first to %n step %n : i32 {
    machine.add shared_by grid %v, %p[%first] : !machine.ptr<f16>, i32, f16
  } {machine.grid, machine.row}
}

// CHECK-LABEL: @elements_that_change
// CHECK-NOT: machine.sum
// CHECK: scf.for
// CHECK-NEXT: machine.add shared_by unknown
// CHECK-NEXT: machine.add shared_by neighbours
machine.func @elements_that_change attributes {kernel = "k", slot_count = 4 : i32} {
^bb0(%p: !floats, %v: f32, %first: i32, %n: i32):
  scf.for %i = %first to %n step %n : i32 {
    machine.add shared_by unknown %v, %p[%i] : !floats, i32, f32
    machine.add shared_by neighbours %v, %p[%i] : !floats, i32, f32
  } {machine.grid, machine.row}
}

// An element that stays the same is summed, unless the program also reads its array.
// CHECK-LABEL: @tile_program
// CHECK-SAME: persistent
// CHECK: machine.sum
// CHECK-NEXT: scf.for
// CHECK-COUNT-2: machine.increase
// CHECK-NEXT: machine.add
// CHECK-NEXT: machine.add
// CHECK: %[[TOTAL:.*]] = machine.total
// CHECK-NEXT: machine.add shared_by unknown %[[TOTAL]]
machine.func @tile_program attributes {kernel = "k", slot_count = 4 : i32, fast, threads_per_point = 64 : i32} {
^bb0(%p: !floats, %read: !floats, %v: f32, %first: i32, %n: i32):
  scf.for %i = %first to %n step %n : i32 {
    machine.add shared_by unknown %v, %p[%first] : !floats, i32, f32
    machine.add shared_by unknown %v, %p[%first] : !floats, i32, f32
    machine.add shared_by unknown %v, %p[%i] : !floats, i32, f32
    machine.add shared_by unknown %v, %read[%first] : !floats, i32, f32
    %seen = machine.load %read[%first] : !floats, i32, f32
  } {machine.grid, machine.row}
}
