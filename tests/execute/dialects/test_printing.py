import jax
import numpy as np

import hlo_viz as viz


def test_prints_are_kept_in_order_as_they_were_then():
    module = viz.parse("""func.func private @printMemrefF32(memref<*xf32>)
    func.func @main(%v: vector<2xi8>, %m: memref<f32>) {
      vector.print str "start"
      vector.print %v : vector<2xi8>
      vector.print punctuation <comma>
      %any = memref.cast %m : memref<f32> to memref<*xf32>
      call @printMemrefF32(%any) : (memref<*xf32>) -> ()
      %two = arith.constant 2.0 : f32
      memref.store %two, %m[] : memref<f32>
      call @printMemrefF32(%any) : (memref<*xf32>) -> ()
      return }""")
    text, *arrays = viz.run(module, [3, -4], np.ones((), "f4")).printed
    assert (text, [x.tolist() for x in arrays]) == ("start", [[3, -4], 1, 2])


def test_jax_debug_print_gives_its_operands():
    def f(x):
        jax.debug.print("{}", x * 2)
        jax.debug.print("{} {}", x, x + 1, ordered=True)
        return x

    assert viz.run(viz.from_jax(f, 1.0), None, 5.0).printed == [10, 5, 6]
