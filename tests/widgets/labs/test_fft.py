import re
from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.pictures.fft.signals import SIGNALS
from hlo_viz.execute.gpu import choice
from hlo_viz.views.server import TraceServer
from tests.support.fft_cases import KINDS
from tests.support.fft_picture import FftDrawn


def curve(lab, plot):
    return FftDrawn(lab).stems(plot)


def curve_of(signal, lab, plot):
    """Draws only the picture again. Setting the lab's signal would draw the same graph again too."""
    server = TraceServer(lab.trace, settings={"signal": signal})
    return curve(SimpleNamespace(_server=server, step=lab.step), plot)


def test_it_opens_on_the_lowered_picture():
    lab = viz.FftLab()
    assert (lab.mode, lab.trace[lab.step].pattern) == ("picture", "lower_fft")
    assert re.findall(r"strides (\[.*?\])", FftDrawn(lab).text()) == ["[32, 8, 1]", "[20, 5, 1]"]


@pytest.mark.parametrize("form", ["tensors", "buffers"])
@pytest.mark.parametrize(
    ("precision", "types"), [("single", "C2C C2C R2C C2R"), ("double", "Z2Z Z2Z D2Z Z2D")]
)
def test_each_change_lowers_and_runs_again(form, precision, types):
    lab = viz.FftLab(batch=(3,), lengths=(2, 5), precision=precision, form=form)
    for kind, cufft_type in zip(KINDS, types.split(), strict=True):
        lab.type = kind
        drawn = FftDrawn(lab)
        assert f"| {kind} as CUFFT_{cufft_type}" in drawn.text()
        assert drawn.is_rounding
        assert lab._server.checks.verdict(lab.step)["status"] == "same"


@pytest.mark.parametrize("lengths", [[1], [7], [2, 3, 4]])
def test_an_inverse_gives_the_signal_back(lengths):
    forward, inverse = (viz.FftLab(type=kind, lengths=lengths) for kind in ("RFFT", "IRFFT"))
    for signal in SIGNALS:
        given, returned = curve_of(signal, forward, "Signal in"), curve_of(signal, inverse, "Signal out")
        assert returned == pytest.approx(given, abs=1e-4), signal


def test_an_impulse_has_a_flat_spectrum():
    assert curve(viz.FftLab(signal="impulse", lengths=[8]), "Spectrum out") == pytest.approx([1] * 10)


@pytest.mark.parametrize(
    ("traits", "reason"),
    [
        ({"form": "dynamic shape"}, "expected static shapes"),
        ({"form": "column-major"}, "expected dense row-major"),
        ({"precision": "half"}, "half precision"),
        ({"lengths": [2, 2, 2, 2]}, "1 to 3 dimensions"),
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_declined_case_shows_its_reason(kind, traits, reason):
    lab = viz.FftLab(type=kind, **traits)
    assert len(lab.trace) == 0 and reason in lab._opening["frame"]["explanation"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("traits", [{"batch": [0]}, {"lengths": [3, 0]}])
def test_an_empty_fft_is_lowered(kind, traits):
    assert "no elements" in FftDrawn(viz.FftLab(type=kind, **traits)).notes


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"type": "DCT"}, "'type' trait"),
        ({"lengths": 8}, "'lengths' trait"),
        ({"lengths": []}, "lengths needs a size"),
        ({"lengths": [-4]}, "lengths takes up to 8 whole numbers"),
        ({"batch": [1.5]}, "batch takes up to 8 whole numbers"),
        ({"lengths": [2**20, 2**20]}, "the lab runs up to 16,777,216"),
        ({"signal": "program"}, "needs a module"),
        ({"entry": "main"}, "a module of your own"),
        ({"size": 3}, "no option 'size'"),
    ],
)
def test_bad_values_are_refused(traits, message):
    with pytest.raises(viz.HloVizError, match=message):
        viz.FftLab(**traits)


def test_a_missing_gpu_is_named_and_the_last_run_stays(monkeypatch):
    def find_gpu():
        return "the CuPy package is not installed"

    find_gpu.cache_clear = lambda: None
    monkeypatch.setattr(choice, "find_gpu", find_gpu)
    lab = viz.FftLab()
    lab.device = "gpu"
    assert "CuPy package is not installed" in lab._problem
    assert "Ran on the CPU" in FftDrawn(lab).text()
    lab.device = "cpu"
    assert lab._problem == ""


def test_a_module_of_ones_own_runs_on_its_arrays_or_on_a_signal():
    x = np.arange(4, dtype=np.float32)
    lab = viz.FftLab(viz.from_jax(lambda x: jnp.abs(jnp.fft.rfft(2 * x)), x), x)
    assert [control["name"] for control in lab._controls] == ["signal", "device"]
    assert curve(lab, "Signal in") == [0, 2, 4, 6]
    lab.signal = "impulse"
    assert curve(lab, "Signal in") == [1, 0, 0, 0]
    with pytest.raises(viz.HloVizError, match="lengths comes from your module"):
        lab.lengths = [16]


def test_a_module_is_refused_with_a_reason():
    with pytest.raises(viz.HloVizError, match="has no FFT"):
        viz.FftLab(viz.from_jax(jnp.sin, 1.0))
    with pytest.raises(viz.HloVizError, match="expected a module"):
        viz.FftLab("RFFT")
    with pytest.raises(viz.HloVizError, match="type comes from your module"):
        viz.FftLab(viz.example("fft"), type="FFT")
    with pytest.raises(viz.HloVizError, match="must be a tensor<2x4x8xf32>"):
        viz.FftLab(viz.example("fft"), np.ones(3))


def test_an_export_is_the_same_each_time(tmp_path):
    first, second = (viz.export(viz.FftLab(), tmp_path / name)[0].read_text() for name in ("a.svg", "b.svg"))
    assert first == second and "strides" in first
