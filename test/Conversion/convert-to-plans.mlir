// RUN: kernelc-opt %s --convert-to-plans | FileCheck %s --implicit-check-not=array.kernel \
// RUN:   --implicit-check-not=machine.func --implicit-check-not=machine.load

!row = !array.view<f32, 1>

// One plan serves both variants. It tells whether the fast one may run, the grid's size and the extents expected.
// CHECK-LABEL: machine.func @both_plan
// CHECK-NEXT: ^bb0({{.*}}, %[[N:[a-z0-9]+]]: i32, %[[M:[a-z0-9]+]]: i32, %[[SUITS:[a-z0-9]+]]: i1,
// CHECK-SAME: %[[RESULTS:[a-z0-9]+]]: !machine.ptr<i64>)
// CHECK: array.check shape
// CHECK-DAG: %[[FAST:.*]] = arith.extui %[[SUITS]]
// CHECK-DAG: %[[UPPER:.*]] = arith.extsi %[[N]]
// CHECK-DAG: %[[POINTS:.*]] = arith.maxsi %[[UPPER]], %c0_i64
// CHECK-DAG: %[[EXTENT:.*]] = arith.extsi %[[M]]
// CHECK-DAG: machine.store %[[FAST]], %[[RESULTS]][%c0_
// CHECK-DAG: machine.store %[[POINTS]], %[[RESULTS]][%c1_
// CHECK-DAG: machine.store %[[EXTENT]], %[[RESULTS]][%c2_
array.kernel @both.fast attributes {fast} {
^bb0(%given: !row, %n: i32, %m: i32, %suits: i1):
  %zero = arith.constant 0 : i32
  %valid = arith.cmpi sge, %m, %zero : i32
  array.check shape %valid, ""
  %a = array.shaped %given[%m : i32] : !row
  array.prefer %suits
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %v = array.load %a[%i : i32] : !row
  }
}

array.kernel @both {
^bb0(%given: !row, %n: i32, %m: i32, %suits: i1):
  %zero = arith.constant 0 : i32
  %a = array.shaped %given[%m : i32] : !row
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
  }
}

// With no fast variant the first result is zero. A count that i64 cannot hold saturates rather than wraps.
// CHECK-LABEL: machine.func @general_only_plan
// CHECK: %[[POINTS:.*]] = arith.minui %{{.*}}, %c9223372036854775807_i64
// CHECK: machine.store %c0_i64{{.*}}[%c0_
// CHECK: machine.store %[[POINTS]], %{{.*}}[%c1_
array.kernel @general_only {
^bb0(%lower: i64, %upper: i64):
  array.grid [%lower : i64] to [%upper : i64] {
  ^bb0(%i: i64):
  }
}
