// What MLIR's clean-up may do follows from the effects that the ops declare. Only a barrier has a rule of its own.
// RUN: kernelc-opt %s --canonicalize --cse | FileCheck %s

!floats = !machine.ptr<f32>

// CHECK-LABEL: @unused_results
// CHECK-NEXT: machine.atomic
// CHECK-NEXT: machine.compare_and_swap
// CHECK-NEXT: return
func.func @unused_results(%p: !floats, %i: i32, %v: f32) {
  %loaded = machine.load %p[%i] : !floats, i32, f32
  %pair:2 = machine.wide_load %p[%i] : !floats, i32, f32, f32
  %thread = machine.thread_index 0 : i32
  %stack = machine.local 64 : !floats
  %old = machine.atomic add %v, %p[%i] : !floats, i32, f32
  %seen = machine.compare_and_swap %v, %v, %p[%i] : !floats, i32, f32
  return
}

// CHECK-LABEL: @only_an_invariant_load_outlives_a_store
// CHECK: %[[FIXED:.*]] = machine.load {{.*}} {invariant}
// CHECK: machine.store
// CHECK: %[[AGAIN:.*]] = machine.load
// CHECK: return %[[FIXED]], %[[AGAIN]]
func.func @only_an_invariant_load_outlives_a_store(%p: !floats, %q: !floats, %i: i32, %j: i32) -> (f32, f32) {
  %fixed = machine.load %p[%i] {invariant} : !floats, i32, f32
  %writable = machine.load %q[%i] : !floats, i32, f32
  %sum = arith.addf %fixed, %writable : f32
  machine.store %sum, %q[%j] : !floats, i32, f32
  %fixed_again = machine.load %p[%i] {invariant} : !floats, i32, f32
  %writable_again = machine.load %q[%i] : !floats, i32, f32
  return %fixed_again, %writable_again : f32, f32
}

// CHECK-LABEL: @sums_stay_apart
// CHECK-COUNT-2: machine.sum :
// CHECK-COUNT-2: machine.increase
func.func @sums_stay_apart(%v: f32) -> (f32, f32) {
  %first = machine.sum : !machine.sum<f32>
  %second = machine.sum : !machine.sum<f32>
  machine.increase %first by %v : !machine.sum<f32>
  machine.increase %first by %v : !machine.sum<f32>
  %twice = machine.total %first : !machine.sum<f32>
  %zero = machine.total %second : !machine.sum<f32>
  return %twice, %zero : f32, f32
}

// CHECK-LABEL: @a_block_has_just_waited
// CHECK: machine.together 64
// CHECK-NOT: machine.barrier
// CHECK: machine.together 64
// CHECK: machine.barrier 64
// CHECK: machine.together 32
// CHECK: machine.barrier 32
func.func @a_block_has_just_waited(%p: !floats, %i: i32, %v: f32) {
  machine.together 64 {
    machine.store %v, %p[%i] : !floats, i32, f32
  }
  machine.barrier 64
  machine.together 64 {
    machine.store %v, %p[%i] : !floats, i32, f32
  }
  machine.store %v, %p[%i] : !floats, i32, f32
  machine.barrier 64
  machine.together 32 {
    machine.store %v, %p[%i] : !floats, i32, f32
  }
  machine.barrier 32
  return
}
