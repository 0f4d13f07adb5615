// Sorts six numbers, smallest first.
func.func @main(%numbers: tensor<6xi32>) -> tensor<6xi32> {
  %sorted = "stablehlo.sort"(%numbers) ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %less = stablehlo.compare LT, %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<6xi32>) -> tensor<6xi32>
  return %sorted : tensor<6xi32>
}
