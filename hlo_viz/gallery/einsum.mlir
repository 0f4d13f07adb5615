// A matrix product that asks for its result transposed: j is contracted, and i and k are free.
func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<4x2xf32> {
  %product = "stablehlo.einsum"(%a, %b) {einsum_config = "ij,jk->ki"}
      : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<4x2xf32>
  return %product : tensor<4x2xf32>
}
