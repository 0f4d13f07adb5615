// An FFT that is already on buffers: it reads half a spectrum, and fills %signal.
func.func @main(%spectrum: memref<2x5xcomplex<f32>>, %signal: memref<2x8xf32>) {
  "lmhlo.fft"(%spectrum, %signal) {fft_length = dense<8> : tensor<1xi64>, fft_type = #mhlo<fft_type IRFFT>}
      : (memref<2x5xcomplex<f32>>, memref<2x8xf32>) -> ()
  return
}
