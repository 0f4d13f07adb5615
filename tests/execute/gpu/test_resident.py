import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from tests.support.fft_cases import KINDS, case, lower
from tests.support.resident import ResidentProgram


@pytest.mark.parametrize("kind", KINDS)
def test_no_host_copy_and_one_plan(cupy, kind):
    fft = case(kind, (2,), (3, 4))
    program, x = ResidentProgram(lower(fft.on_tensors), is_hermitian=True), cupy.asarray(fft.x)
    (first,), (second,) = program(x), program(x)
    work = {"IFFT": ["fft", "scal"], "IRFFT": ["copy", "fft", "scal"]}.get(kind, ["fft"])
    assert cupy.log == ["plan", *work, *work]
    assert first.data.ptr != second.data.ptr
    fft.check(first.get())
    fft.check(second.get())
    np.testing.assert_array_equal(x.get(), fft.x)


def test_a_program_from_jax_copies_nothing(cupy):
    empty = cupy.empty

    def logged_empty(*arguments):
        cupy.log.append("allocate")
        return empty(*arguments)

    cupy.empty = logged_empty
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


def test_a_spectrum_that_is_not_hermitian_gives_numpys_answer(cupy):
    fft = case("IRFFT", (2,), (3, 4), hermitian=False)
    fft.check(ResidentProgram(lower(fft.on_tensors))(cupy.asarray(fft.x))[0].get())


def test_what_it_cannot_run(cupy):
    fft = case("FFT", (), (4,))
    program = ResidentProgram(lower(fft.on_tensors))
    for arrays, message in [
        ((), "takes 1 array"),
        ((fft.x,), "it is a ndarray"),
        ((cupy.asarray(fft.x.real),), "dtype float32"),
        ((cupy.asarray(np.tile(fft.x, 2))[::2],), "not C-contiguous"),
        ((cupy.asarray(np.insert(fft.x, 0, 0))[1:],), "multiple of 16 bytes"),
    ]:
        with pytest.raises(viz.HloVizError, match=message):
            program(*arrays)
    with pytest.raises(viz.HloVizError, match=r"stablehlo\.fft does not run on device arrays"):
        ResidentProgram(viz.parse(fft.on_tensors))(cupy.asarray(fft.x))
