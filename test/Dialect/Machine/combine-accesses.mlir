// RUN: kernelc-opt %s --combine-accesses | FileCheck %s --implicit-check-not=machine.aligned

!doubles = !machine.ptr<f64>

// Separate arrays' accesses pass each other, and the branch tests the alignment of both.
// CHECK-LABEL: @copy
// CHECK-NEXT: ^bb0(%[[P:[a-z0-9]+]]: !machine.ptr<f64>, %[[Q:[a-z0-9]+]]: !machine.ptr<f64>,
// CHECK: machine.address %[[P]] {only_tested}
// CHECK: arith.andi %{{.*}}, %c15_i32
// CHECK: machine.address %[[Q]] {only_tested}
// CHECK: arith.andi %{{.*}}, %c15_i32
// CHECK: %[[PAIR:.*]]:2 = machine.wide_load %[[P]]
// CHECK-NOT: machine.store
// CHECK: machine.wide_store(%[[PAIR]]#0, %[[PAIR]]#1) %[[Q]]
machine.func @copy attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %even = arith.muli %group, %two : i32
    %odd = arith.addi %even, %one : i32
    %a = machine.load %p[%even] : !doubles, i32, f64
    machine.store %a, %q[%even] : !doubles, i32, f64
    %b = machine.load %p[%odd] : !doubles, i32, f64
    machine.store %b, %q[%odd] : !doubles, i32, f64
  }
}

// Every row is aligned if the stride is even, so the branch tests that too.
// CHECK-LABEL: @rows
// CHECK-NEXT: ^bb0({{.*}}, %[[STRIDE:[a-z0-9]+]]: i32)
// CHECK: arith.andi %[[STRIDE]], %c1_i32
// CHECK: scf.if
// CHECK: machine.wide_load
machine.func @rows attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32, %stride: i32):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %y = machine.thread_index 1 : i32
    %even = arith.muli %y, %stride : i32
    %odd = arith.addi %even, %one : i32
    %a = machine.load %p[%even] : !doubles, i32, f64
    %b = machine.load %p[%odd] : !doubles, i32, f64
    %sum = arith.addf %a, %b : f64
  }
}

// CHECK-LABEL: @equal_offsets
// CHECK: %[[A:.*]] = machine.load
// CHECK: arith.addf %[[A]], %[[A]]
machine.func @equal_offsets attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %next = arith.addi %group, %one : i32
    %further = arith.addi %group, %two : i32
    %same = arith.subi %further, %one : i32
    %a = machine.load %p[%next] {invariant} : !doubles, i32, f64
    %b = machine.load %p[%same] {invariant} : !doubles, i32, f64
    %sum = arith.addf %a, %b : f64
  }
}

// CHECK-LABEL: @any_start
// CHECK-NOT: machine.{{wide_load|address}}
machine.func @any_start attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %next = arith.addi %group, %one : i32
    %a = machine.load %p[%group] : !doubles, i32, f64
    %b = machine.load %p[%next] : !doubles, i32, f64
    %sum = arith.addf %a, %b : f64
  }
}

// CHECK-LABEL: @odd_start
// CHECK-NOT: machine.wide_load
machine.func @odd_start attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %even = arith.muli %group, %two : i32
    %odd = arith.addi %even, %one : i32
    %after = arith.addi %even, %two : i32
    %a = machine.load %p[%odd] : !doubles, i32, f64
    %b = machine.load %p[%after] : !doubles, i32, f64
    %sum = arith.addf %a, %b : f64
  }
}

// CHECK-LABEL: @load_stays_behind_its_check
// CHECK-NOT: machine.wide_load
machine.func @load_stays_behind_its_check attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32, %inside: i1):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %even = arith.muli %group, %two : i32
    %odd = arith.addi %even, %one : i32
    %a = machine.load %p[%even] {invariant} : !doubles, i32, f64
    array.check index %inside, ""
    %b = machine.load %p[%odd] {invariant} : !doubles, i32, f64
    %sum = arith.addf %a, %b : f64
  }
}

// CHECK-LABEL: @load_stays_behind_a_store
// CHECK-NOT: machine.wide_load
machine.func @load_stays_behind_a_store attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32, %anywhere: i32):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %even = arith.muli %group, %two : i32
    %odd = arith.addi %even, %one : i32
    %a = machine.load %p[%even] : !doubles, i32, f64
    machine.store %a, %p[%anywhere] : !doubles, i32, f64
    %b = machine.load %p[%odd] : !doubles, i32, f64
    %sum = arith.addf %a, %b : f64
  }
}

// CHECK-LABEL: @store_stays_ahead_of_a_load
// CHECK-NOT: machine.wide_store
machine.func @store_stays_ahead_of_a_load attributes {kernel = "k", slot_count = 4 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32, %v: f64):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %even = arith.muli %group, %two : i32
    %odd = arith.addi %even, %one : i32
    machine.store %v, %p[%even] : !doubles, i32, f64
    %stored = machine.load %p[%even] : !doubles, i32, f64
    machine.store %stored, %p[%odd] : !doubles, i32, f64
  }
}

// CHECK-LABEL: @store_through_an_address
// CHECK-NOT: machine.wide_load
machine.func @store_through_an_address attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %group: i32):
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %aligned = machine.aligned
  scf.if %aligned {
    %even = arith.muli %group, %two : i32
    %odd = arith.addi %even, %one : i32
    %address = machine.address %p : !doubles
    %a = machine.load %p[%even] : !doubles, i32, f64
    machine.store %a, %address[%odd] : i64, i32, f64
    %b = machine.load %p[%odd] : !doubles, i32, f64
    %sum = arith.addf %a, %b : f64
  }
}
