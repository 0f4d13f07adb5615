import sys

import jaxlib

from hlo_viz.execute.gpu.choice import why_no_gpu
from tests.support.fake_cupy import FakeCupy, imported_as_cupy


def findings(result):
    return {line[:12].strip(): line[12:] for line in result.out.splitlines()}


def test_reports_versions_the_layout_engine_and_the_gpu(cli):
    result = cli("doctor")
    found = findings(result)
    assert (result.status, "BROKEN" in result.out) == (0, False)
    assert found["jaxlib"] == jaxlib.__version__
    assert found["Layout"].removeprefix("ok, Graphviz ")[0].isdigit()
    assert (why_no_gpu() or "ok, gpu (") in found["GPU"]


def test_a_broken_part_is_named_and_the_rest_are_still_tried(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    result = cli("doctor")
    assert result.status == 2
    assert findings(result)["Layout"].startswith("BROKEN")
    assert findings(result)["Course"].startswith("ok")


def test_a_missing_extra_or_driver_is_no_failure(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with imported_as_cupy(FakeCupy()) as cupy:
        cupy.cuda.runtime.driverGetVersion = lambda: 0
        result = cli("doctor")
    assert findings(result)["GPU"].endswith("cuBLAS; the only problem is that the NVIDIA driver is missing")
    assert result.status == 0
    assert "pip install" in findings(result)["PDF"]
