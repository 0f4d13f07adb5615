// Sorts by key and takes each payload along. Equal keys keep their order.
func.func @main(%keys: tensor<6xi32>, %payloads: tensor<6xf32>) -> (tensor<6xi32>, tensor<6xf32>) {
  %sorted:2 = "stablehlo.sort"(%keys, %payloads) ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>, %x_payload: tensor<f32>, %y_payload: tensor<f32>):
    %less = stablehlo.compare LT, %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true}
      : (tensor<6xi32>, tensor<6xf32>) -> (tensor<6xi32>, tensor<6xf32>)
  return %sorted#0, %sorted#1 : tensor<6xi32>, tensor<6xf32>
}
