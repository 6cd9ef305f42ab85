// RUN: kernelc-opt %s --flatten-branches | FileCheck %s

// CHECK-LABEL: @arithmetic
// CHECK-NEXT: ^bb0(%[[C:.*]]: i1, %[[X:.*]]: f32)
// CHECK-NOT: scf.if
// CHECK: %[[SQUARE:.*]] = arith.mulf
// CHECK-NEXT: arith.select %[[C]], %[[SQUARE]], %[[X]]
array.kernel @arithmetic {
^bb0(%c: i1, %x: f32):
  array.grid [] to [] {
    %result = scf.if %c -> f32 {
      %square = arith.mulf %x, %x : f32
      scf.yield %square : f32
    } else {
      scf.yield %x : f32
    }
  }
}

// CHECK-LABEL: @logic
// CHECK-NEXT: ^bb0(%[[A:.*]]: i1, %[[B:.*]]: i1)
array.kernel @logic {
^bb0(%a: i1, %b: i1):
  %true = arith.constant true
  %false = arith.constant false
  array.grid [] to [] {
    // CHECK: arith.andi %[[A]], %[[B]]
    %both = arith.select %a, %b, %false : i1
    // CHECK: arith.ori %[[A]], %[[B]]
    %either = arith.select %a, %true, %b : i1
    // CHECK: %[[NOT_A:.*]] = arith.xori %[[A]], %true
    // CHECK: arith.andi %[[NOT_A]], %[[B]]
    %only_second = arith.select %a, %false, %b : i1
    // CHECK: %[[NOT_A:.*]] = arith.xori %[[A]], %true
    // CHECK: arith.ori %[[NOT_A]], %[[B]]
    %implies = arith.select %a, %b, %true : i1
  }
}

// CHECK-LABEL: @branches_that_stay
// CHECK-NOT: arith.select
array.kernel @branches_that_stay {
^bb0(%c: i1, %x: f32, %n: i32, %address: i64):
  array.grid [] to [] {
    %a = array.from_address %address[] : !array.view<f32, 0>
    // The branch may be all that keeps the load in bounds.
    // CHECK: scf.if
    // CHECK-NEXT: array.load
    %loaded = scf.if %c -> f32 {
      %v = array.load %a[] {invariant} : !array.view<f32, 0>
      scf.yield %v : f32
    } else {
      scf.yield %x : f32
    }
    // CHECK: scf.if
    // CHECK-NEXT: array.check
    %checked = scf.if %c -> i32 {
      array.check assertion %c, ""
      scf.yield %n : i32
    } else {
      scf.yield %n : i32
    }
    // CHECK: scf.if
    // CHECK-NEXT: math.exp
    %costly = scf.if %c -> f32 {
      %power = math.exp %x : f32
      scf.yield %power : f32
    } else {
      scf.yield %x : f32
    }
  }
}
