import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute.gpu.resident import ResidentProgram
from tests.support.fft_cases import KINDS, case, lower


@pytest.mark.parametrize("kind", KINDS)
def test_no_host_copy_and_one_plan(cupy, kind):
    fft = case(kind, (2,), (3, 4))
    program, x = ResidentProgram(lower(fft.on_tensors)), cupy.asarray(fft.x)
    (first,), (second,) = program(x), program(x)
    assert cupy.log == ["plan", *["fft", "scal"][: 1 + kind.startswith("I")] * 2]
    assert first.data.ptr != second.data.ptr
    fft.check(first.get())
    fft.check(second.get())
    np.testing.assert_array_equal(x.get(), fft.x)


def test_a_program_from_jax_copies_nothing(cupy):
    cupy.empty = lambda *args, empty=cupy.empty: cupy.log.append("allocate") or empty(*args)
    x = case("FFT", (), (8,)).x
    (y,) = ResidentProgram(lower(viz.from_jax(lambda x: jnp.fft.ifft(jnp.fft.fft(x)), x)))(cupy.asarray(x))
    assert cupy.log.count("allocate") == 2
    np.testing.assert_allclose(y.get(), x, atol=1e-5)


def test_a_tensor_is_not_written_through_its_buffer(cupy):
    fft = case("FFT", (), (4,))
    in_place = str(lower(fft.on_tensors)).replace("%0, %alloc", "%0, %0").replace("(%alloc)", "(%0)")
    x = cupy.asarray(fft.x)
    fft.check(ResidentProgram(viz.parse(in_place))(x)[0].get())
    np.testing.assert_array_equal(x.get(), fft.x)


def test_real_buffers_that_lack_complex_alignment(cupy):
    forward, inverse = case("RFFT", (), (4,)), case("IRFFT", (), (4,))
    shifted = cupy.asarray(np.insert(forward.x, 0, 0))[1:]
    forward.check(ResidentProgram(lower(forward.on_tensors))(shifted)[0].get())
    with pytest.raises(viz.HloVizError, match="multiple of 8 bytes"):
        ResidentProgram(lower(inverse.on_buffers))(cupy.asarray(inverse.x), shifted)


def test_what_it_cannot_run(cupy):
    fft = case("FFT", (), (4,))
    program = ResidentProgram(lower(fft.on_tensors))
    for arrays, message in [
        ((), "takes 1 array"),
        ((fft.x,), "it is a ndarray"),
        ((cupy.asarray(fft.x.real),), "dtype float32"),
        ((cupy.asarray(np.tile(fft.x, 2))[::2],), "not C-contiguous"),
    ]:
        with pytest.raises(viz.HloVizError, match=message):
            program(*arrays)
    with pytest.raises(viz.HloVizError, match=r"stablehlo\.fft does not run on device arrays"):
        ResidentProgram(viz.parse(fft.on_tensors))(cupy.asarray(fft.x))
