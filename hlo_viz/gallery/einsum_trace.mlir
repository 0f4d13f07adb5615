// The trace of a matrix product. The operands name i and j in opposite orders.
func.func @main(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<f32> {
  %trace = "stablehlo.einsum"(%a, %b) {einsum_config = "ij,ji->"}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<f32>
  return %trace : tensor<f32>
}
