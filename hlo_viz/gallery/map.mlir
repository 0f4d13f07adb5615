// The squared difference of two tensors, written for one element at a time.
func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %errors = "stablehlo.map"(%a, %b) ({
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %gap = stablehlo.subtract %x, %y : tensor<f32>
    %square = stablehlo.multiply %gap, %gap : tensor<f32>
    stablehlo.return %square : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %errors : tensor<4xf32>
}
