!row = !array.view<f32, 1>

func.func @fragment(%xs: !row, %dxs: !row, %ys: !row, %dys: !row, %k: tensor<128xi32>, %b: tensor<128xf32>) {
  %i = arith.constant 0 : i32
  // BLOCK
  return
}
