// RUN: kernelc-opt %s --simplify-integers | FileCheck %s --implicit-check-not=array.assume

// CHECK-LABEL: @wrapping
array.kernel @wrapping {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    // CHECK: arith.addi %{{.*}}, %c1_i32 overflow<nsw>
    %next = arith.addi %i, %one : i32
    // CHECK: arith.addi %{{.*}}, %c2_i32 : i32
    %further = arith.addi %i, %two : i32
    // CHECK: arith.muli %{{.*}}, %c2_i32 : i32
    %doubled = arith.muli %i, %two : i32
  }
}

// CHECK-LABEL: @comparisons
// CHECK: %[[OPEN:.*]] = arith.cmpi sgt
// CHECK: array.print {{.*}}(%true, %false, %[[OPEN]] :
array.kernel @comparisons {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %always = arith.cmpi slt, %i, %n : i32
    %never = arith.cmpi eq, %i, %n : i32
    %open = arith.cmpi sgt, %i, %zero : i32
    array.print ["", "", "", ""](%always, %never, %open : i1, i1, i1) {isUnsigned = array<i1: false, false, false>}
  }
}

// CHECK-LABEL: @divisions
array.kernel @divisions {
^bb0(%n: i32, %k: i32):
  %zero = arith.constant 0 : i32
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    // CHECK: arith.divui
    %both_positive = array.div %i, %n : i32
    // CHECK-NEXT: %[[ONE:.*]] = arith.constant 1 : i32
    // CHECK-NEXT: %[[POSITIVE:.*]] = arith.maxsi %{{.*}}, %[[ONE]]
    // CHECK-NEXT: arith.remsi %{{.*}}, %[[POSITIVE]]
    %any_dividend = array.rem %k, %n : i32
    // CHECK-NEXT: array.div
    %any_divisor = array.div %i, %k : i32
    %positive = arith.cmpi sgt, %k, %zero : i32
    array.assume %positive
    // CHECK: arith.divui
    %once_assumed = array.div %i, %k : i32
  }
}
