import os

import pytest

from hlo_viz.execute.gpu.choice import why_no_gpu


@pytest.fixture(autouse=True)
def cupy():
    """The real CuPy, on a real GPU."""
    if reason := why_no_gpu():
        stop = pytest.fail if os.environ.get("HLO_VIZ_REQUIRE_GPU") == "1" else pytest.skip
        stop(f"no GPU: {reason}")
    import cupy

    return cupy
