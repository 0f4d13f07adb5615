// The distance between two numbers: the smaller is taken from the larger.
func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %greater = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %distance = "stablehlo.if"(%greater) ({
    %down = stablehlo.subtract %a, %b : tensor<f32>
    stablehlo.return %down : tensor<f32>
  }, {
    %up = stablehlo.subtract %b, %a : tensor<f32>
    stablehlo.return %up : tensor<f32>
  }) : (tensor<i1>) -> tensor<f32>
  return %distance : tensor<f32>
}
