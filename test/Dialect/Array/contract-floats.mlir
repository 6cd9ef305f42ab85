// RUN: kernelc-opt %s --contract-floats | FileCheck %s

// CHECK-LABEL: @fused
// CHECK-NEXT: ^bb0(%[[A:.*]]: f32, %[[B:.*]]: f32, %[[C:.*]]: f32)
// CHECK-NOT: arith.mulf
array.kernel @fused {
^bb0(%a: f32, %b: f32, %c: f32):
  array.grid [] to [] {
    // CHECK: math.fma %[[A]], %[[B]], %[[C]] fastmath<contract>
    %first = arith.mulf %a, %b : f32
    %sum = arith.addf %first, %c : f32
    // CHECK: %[[MINUS_C:.*]] = arith.negf %[[C]]
    // CHECK: math.fma %[[A]], %[[B]], %[[MINUS_C]]
    %second = arith.mulf %a, %b : f32
    %product_minus = arith.subf %second, %c : f32
    // CHECK: %[[MINUS_B:.*]] = arith.negf %[[B]]
    // CHECK: math.fma %[[A]], %[[MINUS_B]], %[[C]]
    %third = arith.mulf %a, %b : f32
    %minus_product = arith.subf %c, %third : f32
  }
}

// CHECK-LABEL: @not_fused
// CHECK-NOT: math.fma
array.kernel @not_fused {
^bb0(%a: f32, %half: f16, %n: i32):
  array.grid [] to [] {
    %used_twice = arith.mulf %a, %a : f32
    %sum = arith.addf %used_twice, %a : f32
    %difference = arith.subf %used_twice, %a : f32

    %half_product = arith.mulf %half, %half : f16
    %half_sum = arith.addf %half_product, %half : f16

    %outside_the_loop = arith.mulf %a, %a : f32
    scf.for %j = %n to %n step %n : i32 {
      %each_trip = arith.addf %outside_the_loop, %a : f32
    }
  }
}
