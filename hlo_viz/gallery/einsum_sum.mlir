// Row sums times weights: only the left operand has j, so it is summed before the product.
func.func @main(%rows: tensor<2x3xf32>, %weights: tensor<4xf32>) -> tensor<2x4xf32> {
  %table = "stablehlo.einsum"(%rows, %weights) {einsum_config = "ij,k->ik"}
      : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %table : tensor<2x4xf32>
}
