// RUN: kernelc-opt %s --vectorize=register-bits=128 | FileCheck %s
// RUN: kernelc-opt %s --vectorize=register-bits=512 | FileCheck %s --check-prefix=WIDE

!ints = !machine.ptr<i32>

// Whole registers go without a mask, and the rest of the points with one.
// CHECK-LABEL: @body_and_tail
// CHECK: scf.for %[[I:.*]] = %{{.*}} step %c4_i32
// CHECK-NEXT: %[[V:.*]] = machine.load %{{.*}}[%[[I]]] : !machine.ptr<i32>, i32, vector<4xi32>
// CHECK-NEXT: machine.store %[[V]], %{{.*}}[%[[I]]] :
// CHECK: scf.for
// CHECK: %[[ACTIVE:.*]] = arith.cmpi slt, {{.*}} : vector<4xi32>
// CHECK: machine.load {{.*}} if %[[ACTIVE]]
// CHECK: machine.store {{.*}} if %[[ACTIVE]]
// WIDE-LABEL: @body_and_tail
// WIDE: machine.load {{.*}} vector<16xi32>
// WIDE-LABEL: @kinds_of_access
machine.func @body_and_tail attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !ints, %q: !ints, %first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  scf.for %i = %first to %limit step %one : i32 {
    %v = machine.load %p[%i] : !ints, i32, i32
    machine.store %v, %q[%i] : !ints, i32, i32
  } {machine.points}
}

// CHECK-LABEL: @kinds_of_access
machine.func @kinds_of_access attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !ints, %first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  scf.for %i = %first to %limit step %one : i32 {
    // CHECK: machine.load {{.*}} : !machine.ptr<i32>, i32, i32
    %uniform = machine.load %p[%one] : !ints, i32, i32
    %tripled = arith.muli %i, %three : i32
    // CHECK: %[[STRIDED:.*]] = machine.load {{.*}} {stride = 3 : i64} : !machine.ptr<i32>, i32, vector<4xi32>
    %strided = machine.load %p[%tripled] : !ints, i32, i32
    // CHECK: machine.load %{{.*}}[%[[STRIDED]]] : !machine.ptr<i32>, vector<4xi32>, vector<4xi32>
    %gathered = machine.load %p[%strided] : !ints, i32, i32
    // Nothing says that this has not wrapped between two lanes.
    %extended = arith.extsi %tripled : i32 to i64
    // CHECK: machine.load {{.*}} : !machine.ptr<i32>, vector<4xi64>, vector<4xi32>
    %may_wrap = machine.load %p[%extended] : !ints, i64, i32
    // Lanes may meet in one element.
    // CHECK: machine.each_lane
    // CHECK: machine.add shared_by unknown {{.*}} : !machine.ptr<i32>, i32, i32
    machine.add shared_by unknown %one, %p[%gathered] : !ints, i32, i32
  } {machine.points}
}

// CHECK-LABEL: @branches
machine.func @branches attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !ints, %first: i32, %limit: i32, %wanted: i1):
  %one = arith.constant 1 : i32
  scf.for %i = %first to %limit step %one : i32 {
    %v = machine.load %p[%i] : !ints, i32, i32
    // CHECK: scf.if %arg3
    // CHECK-NEXT: machine.store %{{.*}}[%{{[a-z0-9]+}}] : !machine.ptr<i32>
    scf.if %wanted {
      machine.store %v, %p[%i] : !ints, i32, i32
    }
    // CHECK: %[[TAKEN:.*]] = arith.cmpi sgt, {{.*}} : vector<4xi32>
    // CHECK: %[[ANY:.*]] = vector.reduction <or>, %[[TAKEN]]
    // CHECK: scf.if %[[ANY]]
    %positive = arith.cmpi sgt, %v, %one : i32
    scf.if %positive {
      // An idle lane may hold a zero, on which `array.div` does not trap.
      // CHECK: array.div unsigned {{.*}} : vector<4xi32>
      %quotient = arith.divui %limit, %v : i32
      // CHECK: machine.store {{.*}} if %[[TAKEN]]
      machine.store %quotient, %p[%i] : !ints, i32, i32
    }
  } {machine.points}
}

// Only lanes that fail report, and they do so before any lane loads.
// CHECK-LABEL: @check
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult
// CHECK: %[[FAILING:.*]] = arith.xori %[[INSIDE]]
// CHECK: machine.each_lane %[[FAILING]]
// CHECK: array.check index
// CHECK: machine.load
machine.func @check attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !ints, %first: i32, %limit: i32, %n: i32):
  %one = arith.constant 1 : i32
  scf.for %i = %first to %limit step %one : i32 {
    %inside = arith.cmpi ult, %i, %n : i32
    array.check index %inside, "{}" (%i : i32)
    %v = machine.load %p[%i] : !ints, i32, i32
  } {machine.points}
}

// The loop runs until its last lane leaves, and its counter stays a scalar.
// CHECK-LABEL: @divergent_loop
// CHECK: scf.while
// CHECK: %[[RUNNING:.*]] = arith.andi {{.*}} : vector<{{[0-9]+}}xi1>
// CHECK: %[[ANY:.*]] = vector.reduction <or>, %[[RUNNING]]
// CHECK: scf.condition(%[[ANY]])
// CHECK: ^bb0(%[[J:[a-z0-9]+]]: i32, {{.*}}%[[MASK:[a-z0-9]+]]: vector<{{[0-9]+}}xi1>)
// CHECK: vector.broadcast %[[J]]
// CHECK: machine.store {{.*}} if %[[MASK]]
machine.func @divergent_loop attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !ints, %first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  scf.for %i = %first to %limit step %one : i32 {
    scf.for %j = %one to %i step %one : i32 {
      machine.store %j, %p[%i] : !ints, i32, i32
    }
  } {machine.points}
}

// CHECK-LABEL: @sum_for_each_lane
// CHECK: %[[SUM:.*]] = machine.sum : !machine.sum<vector<4xi32>>
// CHECK: machine.increase %[[SUM]]
// CHECK: %[[ZERO_WHERE_IDLE:.*]] = arith.select
// CHECK: machine.increase %[[SUM]] by %[[ZERO_WHERE_IDLE]]
// CHECK: %[[PARTS:.*]] = machine.total %[[SUM]]
// CHECK: vector.reduction <add>, %[[PARTS]]
machine.func @sum_for_each_lane attributes {kernel = "k", slot_count = 2 : i32, fast} {
^bb0(%first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  %sum = machine.sum : !machine.sum<i32>
  scf.for %i = %first to %limit step %one : i32 {
    machine.increase %sum by %one : !machine.sum<i32>
  } {machine.points}
  %total = machine.total %sum : !machine.sum<i32>
}

// CHECK-LABEL: @general_variant
// CHECK-NOT: vector
machine.func @general_variant attributes {kernel = "k", slot_count = 3 : i32} {
^bb0(%p: !ints, %first: i32, %limit: i32):
  %one = arith.constant 1 : i32
  scf.for %i = %first to %limit step %one : i32 {
    machine.store %i, %p[%i] : !ints, i32, i32
  } {machine.points}
}
