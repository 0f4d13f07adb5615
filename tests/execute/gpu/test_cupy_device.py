"""What the GPU device asks of CuPy, seen by the fake."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute.gpu import cupy_device
from hlo_viz.execute.gpu.choice import find_gpu
from hlo_viz.execute.gpu.profiling import profile
from tests.support.fake_cupy import NAME
from tests.support.fft_cases import KINDS, case, lower


def run(fft, **options):
    return viz.run(lower(fft.on_tensors), fft.x, **options)


def test_the_plan_comes_from_the_ir(cupy):
    run(case("RFFT", (2,), (4, 8)))
    assert cupy.plans == [((4, 8), (4, 8), 1, 32, (4, 5), 1, 20, 2)]


def test_data_stays_on_the_device_until_it_is_scaled(cupy):
    run(case("IFFT", (2,), (4,)))
    assert cupy.log == ["plan", "upload", "fft", "scal", "download"]


def test_plans_are_reused_but_not_across_streams(cupy):
    fft = case("IFFT", (2,), (4,))
    run(fft)
    run(fft)
    assert len(cupy.plans) == 1
    with cupy.cuda.Stream():
        run(fft)
    assert len(cupy.plans) == 2 and cupy.streams == [0] * 8 + [7] * 4


def test_plans_are_not_shared_across_devices(cupy):
    fft = case("IFFT", (2,), (4,))
    for device in (0, 1, 0):
        cupy.cuda.runtime.setDevice(device)
        fft.check(run(fft)[0])
    assert len(cupy.plans) == 2


def test_each_thread_has_its_own_plans(cupy):
    fft = case("IFFT", (2,), (4,))
    with ThreadPoolExecutor(1) as other:
        for _ in range(2):
            fft.check(run(fft)[0])
            fft.check(other.submit(run, fft).result()[0])
    assert len(cupy.plans) == 2


def in_place(fft):
    both = fft.x.copy()
    viz.run(lower(fft.on_buffers), both, both)
    fft.check(both)


def with_strided_scale(fft):
    text = str(lower(fft.on_tensors)).replace("value = 1 : i32", "value = 2 : i32")
    viz.run(viz.parse(text.replace("value = 16 : i32", "value = 8 : i32")), fft.x)


def with_the_trial_fft(fft):
    find_gpu.cache_clear()
    assert run(fft, device="gpu").device == f"gpu ({NAME})"


def profiled(fft):
    fft.check(profile(lower(fft.on_tensors), fft.x, snapshots=True).results[0])


def plainly(fft):
    fft.check(run(fft)[0])


@pytest.mark.parametrize("non_blocking", [False, True])
@pytest.mark.parametrize(
    ("kind", "work"),
    [
        *((kind, plainly) for kind in KINDS),
        *(("IFFT", work) for work in (in_place, with_strided_scale, with_the_trial_fft, profiled)),
    ],
)
def test_a_stream_chosen_with_use_gets_all_the_work_and_stays_current(cupy, kind, work, non_blocking):
    stream = cupy.cuda.Stream(non_blocking=non_blocking).use()
    work(case(kind, (2,), (4,)))
    assert set(cupy.streams) == {stream.ptr}
    assert cupy.cuda.get_current_stream() is stream


@pytest.mark.parametrize(("limit", "value"), [("MAX_PLANS", 2), ("MAX_KEPT_WORKSPACE", 2048)])
def test_the_plan_used_least_recently_is_dropped(cupy, monkeypatch, limit, value):
    monkeypatch.setattr(cupy_device, limit, value)
    for length in (2, 3, 2, 5, 2, 3):
        run(case("FFT", (), (length,)))
    assert [plan[0] for plan in cupy.plans] == [(2,), (3,), (5,), (3,)]


def test_a_result_names_the_device_that_ran_it(cupy):
    fft = case("FFT", (), (4,))
    assert run(fft).device == f"gpu ({NAME})"
    assert run(fft, device="cpu").device == "cpu"
    assert run(case("FFT", (0,), (4,)), device="gpu").device == "cpu"
    assert viz.run(viz.parse(fft.on_buffers), fft.x, np.zeros_like(fft.x), device="gpu").device == "cpu"


def test_a_workspace_that_is_too_small(cupy):
    fft = case("FFT", (), (4,))
    lines = str(lower(fft.on_tensors)).splitlines()
    small = '= "tfrt.constant.i64"() {value = 8} : () -> i64'
    text = "\n".join(line.split("=")[0] + small if "get_workspace_size" in line else line for line in lines)
    with pytest.raises(viz.HloVizError, match="workspace of 1,024 bytes, but got 8"):
        viz.run(viz.parse(text), fft.x)
    assert "fft" not in cupy.log


def test_a_failure_on_the_device_names_the_op_and_writes_nothing(cupy):
    def fail(alpha, x):
        raise RuntimeError("CUBLAS_STATUS_EXECUTION_FAILED")

    cupy.cublas.scal = fail
    fft = case("IFFT", (), (4,))
    out = np.zeros_like(fft.x)
    with pytest.raises(viz.HloVizError, match=r"blas\.scal.*EXECUTION_FAILED"):
        viz.run(lower(fft.on_buffers), fft.x, out)
    assert not out.any()
