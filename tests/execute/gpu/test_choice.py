import sys
import tomllib
from pathlib import Path

import pytest

import hlo_viz as viz
from hlo_viz.execute.gpu import validate_device
from hlo_viz.execute.gpu.choice import find_gpu, open_device, why_no_gpu
from tests.support.fake_cupy import NAME, FakeCupy, imported_as_cupy
from tests.support.fft_cases import case, lower


def raising(message):
    def call(*args, **options):
        raise RuntimeError(message)

    return call


def broken(*changes):
    fake = FakeCupy()
    for change in changes:
        change(fake)
    return fake


def driver_says(message):
    return broken(lambda fake: setattr(fake.cuda.runtime, "getDeviceCount", raising(message)))


def no_driver(fake):
    fake.cuda.runtime.driverGetVersion = lambda: 0
    fake.cuda.runtime.getDeviceCount = raising("cudaErrorInsufficientDriver")


def no_libraries(fake):
    del fake.cuda.cufft


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (None, "CuPy package is not installed"),
        (broken(no_driver), "finds cuFFT and cuBLAS; the only problem is that the NVIDIA driver is missing$"),
        (driver_says("cudaErrorInsufficientDriver"), "driver is too old"),
        (driver_says("cudaErrorNoDevice"), "driver sees no GPU"),
        (driver_says("cudaErrorSystemDriverMismatch"), "driver fails.*Mismatch"),
        (broken(no_libraries), "available: the CUDA libraries"),
        (broken(no_driver, no_libraries), "available: the NVIDIA driver is missing; and the CUDA libraries"),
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


@pytest.mark.parametrize("module", [None, broken(no_libraries)])
def test_the_advice_installs_what_the_extras_do(module):
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    with imported_as_cupy(module):
        for extra in ("gpu", "gpu-cuda13"):
            (requirement,) = project["optional-dependencies"][extra]
            assert f'pip install "{requirement}"' in why_no_gpu()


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
