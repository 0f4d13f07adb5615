// The index picks one of four functions. Any index but 0, 1 and 2 takes the last.
func.func @main(%index: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
  %y = "stablehlo.case"(%index) ({
    %sine = stablehlo.sine %x : tensor<f32>
    stablehlo.return %sine : tensor<f32>
  }, {
    %cosine = stablehlo.cosine %x : tensor<f32>
    stablehlo.return %cosine : tensor<f32>
  }, {
    %square = stablehlo.multiply %x, %x : tensor<f32>
    stablehlo.return %square : tensor<f32>
  }, {
    %minus = stablehlo.negate %x : tensor<f32>
    stablehlo.return %minus : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %y : tensor<f32>
}
