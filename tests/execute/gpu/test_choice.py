import sys

import pytest

import hlo_viz as viz
from hlo_viz.execute.gpu import validate_device
from hlo_viz.execute.gpu.choice import find_gpu, open_device
from tests.support.fake_cupy import NAME, FakeCupy, imported_as_cupy
from tests.support.fft_cases import case, lower


def raising(message):
    def call(*args, **options):
        raise RuntimeError(message)

    return call


def broken(change):
    fake = FakeCupy()
    change(fake)
    return fake


def driver_says(message):
    return broken(lambda fake: setattr(fake.cuda.runtime, "getDeviceCount", raising(message)))


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (None, r'CuPy package is not installed.*"\.\[gpu\]"'),
        (driver_says("cudaErrorInsufficientDriver"), "driver is missing, or too old"),
        (driver_says("cudaErrorNoDevice"), "driver sees no GPU"),
        (broken(lambda fake: delattr(fake.cuda, "cufft")), r"CUDA libraries.*\[ctk\]"),
        (broken(lambda fake: setattr(fake.cuda.cufft, "XtPlanNd", raising("CUFFT_X"))), "trial.*CUFFT_X"),
        (broken(lambda fake: setattr(fake.cublas, "scal", lambda a, x: None)), "trial FFT wrong"),
    ],
)
def test_gpu_says_what_is_missing_and_auto_takes_the_cpu(module, message):
    fft = case("IFFT", (), (4,))
    with imported_as_cupy(module):
        with pytest.raises(viz.HloVizError, match=message):
            viz.run(lower(fft.on_tensors), fft.x, device="gpu")
        assert open_device("auto").name == "cpu"
        fft.check(viz.run(lower(fft.on_tensors), fft.x)[0])


def test_a_cupy_that_fails_to_import(tmp_path, monkeypatch):
    (tmp_path / "cupy.py").write_text("raise OSError('two versions are installed')")
    monkeypatch.syspath_prepend(tmp_path)
    with imported_as_cupy(None):
        del sys.modules["cupy"]
        with pytest.raises(viz.HloVizError, match=r"fails to import.*two versions"):
            validate_device("gpu")
        assert open_device("auto").name == "cpu"


def test_auto_takes_a_gpu_that_works(cupy):
    assert open_device("auto").name == f"gpu ({NAME})"
    assert open_device("cpu").name == "cpu"


@pytest.mark.parametrize("name", ["cuda", "GPU", None, 0])
def test_unknown_device(name):
    with pytest.raises(viz.HloVizError, match='use "auto", "cpu" or "gpu"'):
        validate_device(name)


def test_cupy_is_not_looked_for_until_there_is_work_for_it():
    fft, empty = case("FFT", (), (4,)), case("FFT", (0,), (4,))
    with imported_as_cupy(None):
        viz.run(viz.parse(fft.on_tensors), fft.x)
        viz.run(lower(empty.on_tensors), empty.x)
        viz.run(lower(fft.on_tensors), fft.x, device="cpu")
        assert find_gpu.cache_info().misses == 0
