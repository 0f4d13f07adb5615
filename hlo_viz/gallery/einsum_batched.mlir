// Attention scores: each query against each key, for every batch b and head h.
func.func @main(%queries: tensor<2x3x4x8xf32>, %keys: tensor<2x5x4x8xf32>) -> tensor<2x4x3x5xf32> {
  %scores = "stablehlo.einsum"(%queries, %keys) {einsum_config = "bqhd,bkhd->bhqk"}
      : (tensor<2x3x4x8xf32>, tensor<2x5x4x8xf32>) -> tensor<2x4x3x5xf32>
  return %scores : tensor<2x4x3x5xf32>
}
