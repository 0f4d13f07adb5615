"""cuFFT and cuBLAS against NumPy. These need a GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute.gpu.profiling import profile
from hlo_viz.passes.fft import lower_fft_to_gpu
from tests.support.fft_cases import KINDS, SHAPES, case, lower
from tests.support.resident import ResidentProgram

each_kind = pytest.mark.parametrize("kind", KINDS)
each_precision = pytest.mark.parametrize("double", [False, True], ids=["single", "double"])
# A large prime and a large odd plane take other algorithms than the small sizes do.
LARGE = [((2,), (1009,)), ((3,), (63, 35)), ((), (2**16,))]


@each_kind
@each_precision
@pytest.mark.parametrize(("batch", "length"), [*SHAPES, *LARGE], ids=str)
def test_equals_numpy_and_spares_the_operand(cupy, kind, double, batch, length):
    fft = case(kind, batch, length, double)
    lowered = lower(fft.on_tensors)
    results = viz.run(lowered, fft.x, device="gpu")
    assert results.device.startswith("gpu (")
    fft.check(results[0])

    x = cupy.asarray(fft.x)
    fft.check(ResidentProgram(lowered, is_hermitian=True)(x)[0].get())
    np.testing.assert_array_equal(x.get(), fft.x)


@each_kind
def test_buffers_are_written_in_place(kind):
    fft = case(kind, (2,), (2, 2), double=True)
    given, out = fft.x.copy(), np.zeros_like(fft.want)
    viz.run(lower(fft.on_buffers), given, out, device="gpu")
    fft.check(out)
    np.testing.assert_array_equal(given, fft.x)


@each_kind
def test_empty_batch(cupy, kind):
    fft = case(kind, (0,), (4,))
    lowered = lower(fft.on_tensors)
    fft.check(viz.run(lowered, fft.x, device="gpu")[0])
    fft.check(ResidentProgram(lowered)(cupy.asarray(fft.x))[0].get())


@pytest.mark.parametrize(("batch", "length"), SHAPES, ids=str)
def test_a_spectrum_that_is_not_hermitian_gives_numpys_answer(batch, length):
    fft = case("IRFFT", batch, length, hermitian=False)
    fft.check(viz.run(lower(fft.on_tensors), fft.x, device="gpu")[0])


def test_cufft_follows_the_strides_in_the_ir():
    fft = case("FFT", (2,), (8,))
    text = str(lower(fft.on_tensors)).replace("dims = [8]", "dims = [4]")
    module = viz.parse(text.replace("in_strides = [8, 1]", "in_strides = [8, 2]"))
    (got,) = viz.run(module, fft.x, device="gpu")
    np.testing.assert_allclose(got[:, :4], np.fft.fft(fft.x[:, ::2]), atol=1e-5)


def test_on_the_callers_stream(cupy):
    fft = case("IRFFT", (4,), (256,))
    with cupy.cuda.Stream(non_blocking=True):
        fft.check(ResidentProgram(lower(fft.on_tensors))(cupy.asarray(fft.x))[0].get())


def test_a_stream_chosen_with_use_stays_current(cupy):
    fft = case("IFFT", (64,), (4096,))
    stream = cupy.cuda.Stream(non_blocking=True).use()
    try:
        fft.check(viz.run(lower(fft.on_tensors), fft.x, device="gpu")[0])
        assert cupy.cuda.get_current_stream() == stream
    finally:
        cupy.cuda.Stream.null.use()


def test_threads_run_the_same_fft_at_once():
    fft = case("IFFT", (64,), (1009,))
    lowered = lower(fft.on_tensors)
    with ThreadPoolExecutor(4) as threads:
        for (got,) in threads.map(lambda _: viz.run(lowered, fft.x, device="gpu"), range(32)):
            fft.check(got)


def test_profile():
    fft = case("IFFT", (4,), (1024,))
    run = profile(lower(fft.on_tensors), fft.x, device="gpu", snapshots=True)
    ops = {record.name: record for record in run.ops}
    assert run.clock == "CUDA events" and ops["tfrt_gpu.fft.execute"].seconds > 0
    assert ops["tfrt_gpu.fft.get_workspace_size"].workspace_size is not None
    fft.check(ops["tfrt_gpu.fft.execute"].output / 1024)
    fft.check(ops["tfrt_gpu.blas.scal"].output)


def test_auto_takes_the_gpu():
    fft = case("FFT", (), (8,))
    lowered = viz.trace(viz.parse(fft.on_tensors), lower_fft_to_gpu()).result
    assert viz.run(lowered, fft.x).device.startswith("gpu (")
