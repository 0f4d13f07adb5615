// An inverse in double precision. cuFFT leaves it 6 times too large, and no float holds 1/6 exactly.
func.func @main(%spectrum: tensor<2x6xcomplex<f64>>) -> tensor<2x6xcomplex<f64>> {
  %signal = stablehlo.fft %spectrum, type = IFFT, length = [6] : (tensor<2x6xcomplex<f64>>) -> tensor<2x6xcomplex<f64>>
  return %signal : tensor<2x6xcomplex<f64>>
}
