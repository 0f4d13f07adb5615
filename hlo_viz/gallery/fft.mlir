// Two real 4x8 signals. Each keeps 4x5 of its spectrum: the rest mirrors it.
func.func @main(%signal: tensor<2x4x8xf32>) -> tensor<2x4x5xcomplex<f32>> {
  %spectrum = stablehlo.fft %signal, type = RFFT, length = [4, 8]
      : (tensor<2x4x8xf32>) -> tensor<2x4x5xcomplex<f32>>
  return %spectrum : tensor<2x4x5xcomplex<f32>>
}
