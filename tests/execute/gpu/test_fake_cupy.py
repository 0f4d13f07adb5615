"""The stand-in keeps CuPy's rules, and objects to what would race on a GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hlo_viz.execute.gpu.choice import open_gpu
from hlo_viz.execute.gpu.spec import FftSpec
from tests.support.fake_cuda import Race

X = np.ones(4, np.complex64)


def transform(cupy):
    plan = open_gpu().plan(FftSpec("CUFFT_C2C", 1, (4,), (4, 1), (4, 1))).native
    return lambda: plan.fft(cupy.asarray(X), cupy.empty(4, X.dtype), cupy.cuda.cufft.CUFFT_FORWARD)


def test_leaving_a_with_block_forgets_the_stream_chosen_with_use(cupy):
    current, null = cupy.cuda.get_current_stream, cupy.cuda.get_current_stream()
    chosen = cupy.cuda.Stream().use()
    with chosen:
        with cupy.cuda.Stream() as inner:
            assert current() is inner
        assert current() is chosen
    assert current() is null


def test_the_current_stream_belongs_to_a_thread_and_a_device(cupy):
    chosen = cupy.cuda.Stream().use()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(cupy.cuda.get_current_stream).result().ptr == 0
    cupy.cuda.runtime.setDevice(1)
    assert cupy.cuda.get_current_stream().ptr == 0
    with pytest.raises(RuntimeError, match="current device"):
        chosen.use()


def test_the_null_stream_waits_for_all_but_a_non_blocking_one(cupy):
    with cupy.cuda.Stream():
        ordered = cupy.asarray(X)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        unordered = cupy.asarray(X)
    ordered.get()
    with pytest.raises(Race, match="download on stream 0"):
        unordered.get()
    stream.synchronize()
    np.testing.assert_array_equal(unordered.get(), X)


def test_two_streams_race_for_a_plans_workspace(cupy):
    run = transform(cupy)
    with cupy.cuda.Stream():
        run()
    with cupy.cuda.Stream(), pytest.raises(Race, match="races with fft"):
        run()


def test_two_threads_race_for_a_plan(cupy):
    run = transform(cupy)
    run()
    with ThreadPoolExecutor(1) as other, pytest.raises(Race, match="two threads"):
        other.submit(run).result()
