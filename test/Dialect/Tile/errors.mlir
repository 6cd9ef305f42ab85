// RUN: kernelc-opt %s --split-input-file --verify-diagnostics

func.func @each_without_an_index() {
  // expected-error @below {{needs an index for each axis}}
  tile.each [2, 3] {
  ^bb0(%y: i32):
    tile.yield
  }
  return
}

// -----

func.func @each_of_another_type() {
  // expected-error @below {{a result of its shape for each scalar}}
  %t = tile.each [2] -> tensor<2xf32> {
  ^bb0(%x: i32):
    tile.yield %x : i32
  }
  return
}

// -----

func.func @extract_a_row(%t: tensor<2x3xf32>, %y: i32) {
  // expected-error @below {{needs an index for each axis}}
  %v = tile.extract %t[%y] : tensor<2x3xf32>
  return
}

// -----

func.func @window_without_a_fill(%a: !array.view<f32, 1>, %x: i32) {
  // expected-error @below {{needs a fill value exactly if it has offsets}}
  %t = tile.load %a, %x {operandSegmentSizes = array<i32: 1, 1, 0>} : (!array.view<f32, 1>, i32) -> tensor<4xf32>
  return
}

// -----

func.func @store_of_another_type(%t: tensor<4xi32>, %a: !array.view<f32, 1>) {
  // expected-error @below {{needs an array of the tile's rank and element type}}
  tile.store %t, %a : (tensor<4xi32>, !array.view<f32, 1>) -> ()
  return
}

// -----

func.func @missing_axis(%t: tensor<4xf32>) {
  // expected-error @below {{names an axis that its tile lacks}}
  %k = tile.argsort %t {axis = 1 : i32} : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @dropped_axis(%t: tensor<2x3xf32>) {
  // expected-error @below {{has a result of the wrong shape}}
  %s = tile.reduce %t {axis = 1 : i32, kind = 0 : i32} : (tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @too_few_values(%t: tensor<4xf32>, %k: tensor<9xi32>) {
  // expected-error @below {{a value for each position}}
  %s = tile.scatter_add %t, %k, %t : (tensor<4xf32>, tensor<9xi32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @inner_axes_differ(%t: tensor<2x3xf32>) {
  // expected-error @below {{has shapes that do not agree}}
  %d = tile.dot %t, %t : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}
