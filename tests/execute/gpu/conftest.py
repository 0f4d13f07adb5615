import pytest

from tests.support.fake_cupy import cupy  # noqa: F401


@pytest.fixture(params=["cpu", "fake"])
def device(request):
    """The NumPy device, then the CuPy device on the fake."""
    if request.param == "cpu":
        return "cpu"
    request.getfixturevalue("cupy")
    return "gpu"
