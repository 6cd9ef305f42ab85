// RUN: kernelc-opt %s --combine-texels | FileCheck %s

// CHECK-LABEL: @channels
// CHECK: machine.surface_store {{.*}} : (i64, i32, i32, i32, f32, f32) -> ()
// CHECK-NOT: machine.surface_store
machine.func @channels attributes {kernel = "channels", slot_count = 0 : i32} {
^bb0(%surface: i64, %x: i32, %y: i32, %a: f32, %b: f32):
  %one = arith.constant 1 : i32
  %first = arith.addi %x, %x : i32
  %second = arith.addi %first, %one : i32
  machine.surface_store %surface, %first, %y, %y, %a {rank = 2 : i32} : (i64, i32, i32, i32, f32) -> ()
  machine.surface_store %surface, %second, %y, %y, %b {rank = 2 : i32} : (i64, i32, i32, i32, f32) -> ()
}

// CHECK-LABEL: @unaligned
// CHECK-COUNT-2: machine.surface_store
machine.func @unaligned attributes {kernel = "unaligned", slot_count = 0 : i32} {
^bb0(%surface: i64, %x: i32, %y: i32, %a: f32, %b: f32):
  %one = arith.constant 1 : i32
  %second = arith.addi %x, %one : i32
  machine.surface_store %surface, %x, %y, %y, %a {rank = 2 : i32} : (i64, i32, i32, i32, f32) -> ()
  machine.surface_store %surface, %second, %y, %y, %b {rank = 2 : i32} : (i64, i32, i32, i32, f32) -> ()
}

// CHECK-LABEL: @read_between
// CHECK-COUNT-2: machine.surface_store
machine.func @read_between attributes {kernel = "read_between", slot_count = 0 : i32} {
^bb0(%surface: i64, %x: i32, %y: i32, %a: f32):
  %one = arith.constant 1 : i32
  %first = arith.addi %x, %x : i32
  %second = arith.addi %first, %one : i32
  machine.surface_store %surface, %first, %y, %y, %a {rank = 2 : i32} : (i64, i32, i32, i32, f32) -> ()
  %b = machine.surface_load %surface, %first, %y, %y {rank = 2 : i32} : (i64, i32, i32, i32) -> f32
  machine.surface_store %surface, %second, %y, %y, %b {rank = 2 : i32} : (i64, i32, i32, i32, f32) -> ()
}
