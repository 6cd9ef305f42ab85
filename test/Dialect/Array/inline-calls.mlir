// test/Emit/inlining-limits.test has the kernels that are too large.
// RUN: kernelc-opt %s --inline-calls | FileCheck %s --implicit-check-not=func.
// RUN: kernelc-opt %s --inline-calls --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=PLACE

func.func private @square(%x: f32) -> f32 {
  %product = arith.mulf %x, %x : f32 loc("library.kc":1:1)
  return %product : f32
}

func.func private @fourth_power(%x: f32) -> f32 {
  %square = func.call @square(%x) : (f32) -> f32 loc("library.kc":2:1)
  %fourth = func.call @square(%square) : (f32) -> f32
  return %fourth : f32
}

func.func private @never_called() {
  return
}

// CHECK-LABEL: array.kernel @nested_calls
// CHECK-NEXT: ^bb0(%[[X:.*]]: f32,
// CHECK: scf.if
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: %[[FOURTH:.*]] = arith.mulf %[[SQUARE]], %[[SQUARE]]
// CHECK-NEXT: array.print {{.*}}(%[[FOURTH]] : f32)
// PLACE: arith.mulf {{.*}}callsite("library.kc":1:1 at callsite("library.kc":2:1 at "main.kc":3:1))
array.kernel @nested_calls {
^bb0(%x: f32, %wanted: i1):
  array.grid [] to [] {
    scf.if %wanted {
      %power = func.call @fourth_power(%x) : (f32) -> f32 loc("main.kc":3:1)
      array.print ["", ""](%power : f32) {isUnsigned = array<i1: false>}
    }
  }
}
