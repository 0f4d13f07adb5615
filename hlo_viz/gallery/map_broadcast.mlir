// A leaky ReLU, whose body reads a constant and a value from outside the map.
func.func @main(%a: tensor<4xf32>, %slope: tensor<f32>) -> tensor<4xf32> {
  %activations = "stablehlo.map"(%a) ({
  ^bb0(%x: tensor<f32>):
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %positive = stablehlo.compare GT, %x, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %leak = stablehlo.multiply %x, %slope : tensor<f32>
    %y = stablehlo.select %positive, %x, %leak : tensor<i1>, tensor<f32>
    stablehlo.return %y : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>) -> tensor<4xf32>
  return %activations : tensor<4xf32>
}
