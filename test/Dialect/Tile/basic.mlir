// RUN: kernelc-opt %s | kernelc-opt | FileCheck %s
// RUN: kernelc-opt %s --mlir-print-op-generic | kernelc-opt | FileCheck %s

!row = !array.view<f32, 1>
!matrix = !array.view<f32, 2>

// CHECK-LABEL: @elements
// CHECK: %[[PAIR:.*]]:2 = tile.each [3, 2] -> tensor<3x2xf32>, tensor<3x2xi32> {
// CHECK-NEXT: ^bb0(%[[Y:.*]]: i32, %[[X:.*]]: i32):
// CHECK-NEXT: %[[V:.*]] = tile.extract %{{.*}}[%[[X]], %[[Y]]] : tensor<2x3xf32>
// CHECK-NEXT: tile.yield %[[V]], %[[X]] : f32, i32
func.func @elements(%t: tensor<2x3xf32>) {
  %transposed, %columns = tile.each [3, 2] -> tensor<3x2xf32>, tensor<3x2xi32> {
  ^bb0(%y: i32, %x: i32):
    %v = tile.extract %t[%x, %y] : tensor<2x3xf32>
    tile.yield %v, %x : f32, i32
  }
  return
}

// CHECK-LABEL: @windows
// CHECK: tile.load {{.*}} : (!array.view<f32, 1>, i64, f32) -> tensor<5xf32>
// CHECK: tile.store {{.*}} {adds} : (tensor<5xf32>, !array.view<f32, 1>) -> ()
func.func @windows(%a: !row, %offset: i64, %fill: f32) {
  %t = tile.load %a, %offset, %fill {operandSegmentSizes = array<i32: 1, 1, 1>} : (!row, i64, f32) -> tensor<5xf32>
  tile.store %t, %a {adds} : (tensor<5xf32>, !row) -> ()
  return
}

// CHECK-LABEL: @along_axes
// CHECK: tile.reduce {{.*}}axis = 1{{.*}} -> tensor<2x1xf32>
// CHECK: tile.fold {{.*}} -> tensor<1x1xf32> {
// CHECK: tile.scan {{.*}} -> tensor<2x3xf32> attributes {axis = 0 : i32} {
// CHECK: tile.argsort {{.*}} -> tensor<2x3xi32>
func.func @along_axes(%t: tensor<2x3xf32>) {
  %sums = tile.reduce %t {axis = 1 : i32, kind = 0 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %last = tile.fold %t : (tensor<2x3xf32>) -> tensor<1x1xf32> {
  ^bb0(%earlier: f32, %later: f32):
    tile.yield %later : f32
  }
  %first = tile.scan %t : (tensor<2x3xf32>) -> tensor<2x3xf32> attributes {axis = 0 : i32} {
  ^bb0(%earlier: f32, %later: f32):
    tile.yield %earlier : f32
  }
  %order = tile.argsort %t {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x3xi32>
  return
}

// CHECK-LABEL: @scatter
// CHECK: tile.scatter_add {{.*}} : (tensor<4xf32>, tensor<9xi32>, tensor<9xf32>) -> tensor<4xf32>
func.func @scatter(%t: tensor<4xf32>, %k: tensor<9xi32>, %v: tensor<9xf32>) {
  %added = tile.scatter_add %t, %k, %v : (tensor<4xf32>, tensor<9xi32>, tensor<9xf32>) -> tensor<4xf32>
  return
}

// CHECK-LABEL: @products
// CHECK: tile.dot {{.*}} : (tensor<2x3xf16>, tensor<3x4xf16>, tensor<2x4xf32>) -> tensor<2x4xf32>
// CHECK: tile.product
func.func @products(%a: tensor<2x3xf16>, %b: tensor<3x4xf16>, %c: tensor<2x4xf32>, %in: !matrix, %sums: !matrix) {
  %d = tile.dot %a, %b, %c : (tensor<2x3xf16>, tensor<3x4xf16>, tensor<2x4xf32>) -> tensor<2x4xf32>
  tile.product %in, %in, %sums : (!matrix, !matrix, !matrix) -> ()
  return
}
