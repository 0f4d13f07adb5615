// Doubles x three times.
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %end:2 = "stablehlo.while"(%zero, %x) ({
  ^bb0(%i: tensor<i32>, %value: tensor<f32>):
    %three = stablehlo.constant dense<3> : tensor<i32>
    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }, {
  ^bb0(%count: tensor<i32>, %current: tensor<f32>):
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %count, %one : tensor<i32>
    %doubled = stablehlo.add %current, %current : tensor<f32>
    stablehlo.return %next, %doubled : tensor<i32>, tensor<f32>
  }) : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
  return %end#1 : tensor<f32>
}
