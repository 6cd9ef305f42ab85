// RUN: kernelc-opt %s --order-axes | FileCheck %s

!image = !array.view<f32, 2>

// CHECK-LABEL: @columns_first attributes {axis_order = array<i32: 1, 0>}
// CHECK: array.shaped %{{.*}}[%[[H:.*]], %[[W:.*]] : i32, i32]
// CHECK: array.grid {{.*}}[%[[H]], %[[W]] : i32, i32]
// CHECK-NEXT: ^bb0(%[[Y:.*]]: i32, %[[X:.*]]: i32)
// CHECK-NEXT: array.load %{{.*}}[%[[Y]], %[[X]] :
array.kernel @columns_first {
^bb0(%given: !image, %h: i32, %w: i32):
  %zero = arith.constant 0 : i32
  %image = array.shaped %given[%h, %w : i32, i32] : !image
  array.grid [%zero, %zero : i32, i32] to [%w, %h : i32, i32] {
  ^bb0(%x: i32, %y: i32):
    %v = array.load %image[%y, %x : i32, i32] : !image
  }
}

// CHECK-LABEL: @components_are_no_axis attributes {axis_order = array<i32: 1, 0>}
array.kernel @components_are_no_axis {
^bb0(%given: !array.view<f32, 3>, %n: i32):
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %colours = array.shaped %given[%n, %n, %three : i32, i32, i32] : !array.view<f32, 3>
  array.grid [%zero, %zero : i32, i32] to [%n, %n : i32, i32] {
  ^bb0(%x: i32, %y: i32):
    %red = array.load %colours[%y, %x, %zero : i32, i32, i32] : !array.view<f32, 3>
  }
}

// A transpose has to gather or to scatter, and gathers.
// CHECK-LABEL: @store_outweighs_load attributes {axis_order = array<i32: 1, 0>}
array.kernel @store_outweighs_load {
^bb0(%given: !image, %n: i32):
  %zero = arith.constant 0 : i32
  %image = array.shaped %given[%n, %n : i32, i32] : !image
  array.grid [%zero, %zero : i32, i32] to [%n, %n : i32, i32] {
  ^bb0(%y: i32, %x: i32):
    %v = array.load %image[%y, %x : i32, i32] : !image
    array.store %v, %image[%x, %y : i32, i32] : !image
  }
}

// CHECK-LABEL: @tie_keeps_the_users_order {
array.kernel @tie_keeps_the_users_order {
^bb0(%given: !image, %n: i32):
  %zero = arith.constant 0 : i32
  %image = array.shaped %given[%n, %n : i32, i32] : !image
  array.grid [%zero, %zero : i32, i32] to [%n, %n : i32, i32] {
  ^bb0(%y: i32, %x: i32):
    %v = array.load %image[%y, %x : i32, i32] : !image
    %mirrored = array.load %image[%x, %y : i32, i32] : !image
  }
}
