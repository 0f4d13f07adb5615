import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.draw.pictures.fft.grid import IndexGrid
from hlo_viz.draw.pictures.fft.style import TABS
from hlo_viz.views.server import TraceServer
from tests.support.fake_cupy import NAME, cupy  # noqa: F401
from tests.support.fft_cases import KINDS, SHAPES, buffer_program, tensor_program
from tests.support.fft_picture import LAYOUT, PLAN, SIGNALS, TIMES, FftDrawn

A_TIME = r"\| [\d.]+ [µm]?s \|"


def picture(program, *arrays, step=-1, lowering=viz.passes.lower_fft_to_gpu):
    return FftDrawn(program, *arrays, passes=[lowering()], step=step)


def assert_all_legible(drawn):
    last = {name: choice["high"] for name, choice in drawn.picture.choices.items() if name != "tab"}
    drawn.assert_legible(**last)
    for tab in range(len(TABS)):
        drawn.assert_legible(tab=tab)


@pytest.mark.parametrize(("batch", "lengths"), SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_buffers_are_numpys(kind, batch, lengths):
    axes = tuple(range(-len(lengths), 0))
    signal = np.random.default_rng(0).normal(size=(*batch, *lengths)).astype(np.float32)
    operand = {"RFFT": signal, "IRFFT": np.fft.rfftn(signal, axes=axes)}.get(kind, signal * (1 + 2j))
    expected = getattr(np.fft, f"{kind.lower()}n")(operand, lengths, axes)
    module = viz.from_jax(lambda x: lax.fft(x, getattr(lax.FftType, kind), lengths), operand)
    drawn = picture(module, operand)

    for side, array in (("input", operand), ("output", expected)):
        array = array.reshape(-1, *array.shape[-len(lengths) :])
        index = tuple(drawn.picture.chosen()[f"{side}_{axis}"] for axis in range(array.ndim))
        offset = np.ravel_multi_index(index, array.shape)
        assert drawn.probe(side, index) == (offset, offset * array.itemsize)
        assert drawn.holds(side, index) == pytest.approx(array[index], rel=1e-3, abs=1e-4)
    if kind.startswith("I"):
        unscaled = drawn.holds("output", index, time=drawn.end - 1)
        assert unscaled == pytest.approx(array[index] * np.prod(lengths), rel=1e-3, abs=1e-3)
    assert ("not stored" in drawn.text()) == ("R" in kind and lengths[-1] > 2)
    assert drawn.is_rounding
    assert not any(how.startswith("Wrong") for _, how in drawn.facts.values())
    assert_all_legible(drawn)


def test_the_plan_of_the_gallerys_rfft():
    values = {name: value for name, (value, _) in picture(viz.example("fft")).facts.items()}
    assert values == {
        **{"type": "CUFFT_R2C", "direction": "CUFFT_FORWARD", "dims": "[4, 8]", "batch": "2"},
        **{"in_shape": "[2, 4, 8]", "in_strides": "[32, 8, 1]", "in_strides_bytes": "[128, 32, 4]"},
        **{"in_embed": "[4, 8]", "in_stride": "1", "in_dist": "32"},
        **{"out_shape": "[2, 4, 5]", "out_strides": "[20, 5, 1]", "out_strides_bytes": "[160, 40, 8]"},
        **{"out_embed": "[4, 5]", "out_stride": "1", "out_dist": "20"},
        **{"workspace": "unknown on the CPU", "scale": "none"},
    }


def test_the_ops_are_the_steps_own_and_each_is_timed():
    drawn = picture(viz.example("fft_inverse"))
    ops, text = drawn.step.created, drawn.text(tab=TIMES)
    assert [beat["caption"].split()[0] for beat in drawn.picture.beats[1:]] == [op.name for op in ops]
    assert [drawn.picture.lit_at(3 + n, drawn.picture.chosen()) for n in range(11)] == [[op.id] for op in ops]
    assert re.findall(r"(%\w+) = [^|]*\| [^|]*\| ◆", text) == ["%workspace", "%executed", "%scaled"]
    assert len(re.findall(A_TIME, text)) == len(ops)
    assert "Ran on the CPU" in text and "perf_counter" in text


def test_the_output_is_written_and_then_scaled_in_the_step_and_again_in_the_beats():
    drawn = picture(viz.example("fft_inverse"))
    states = [re.findall(r"not (\w+) yet", drawn.text(t)) for t in (0, 0.3, 0.5, 1, 2, 7, 8, 12, drawn.end)]
    assert states == [
        ["written"],
        ["written"],
        ["scaled"],
        [],
        ["written"],
        ["written"],
        ["scaled"],
        ["scaled"],
        [],
    ]
    assert drawn.holds("output", (0, 0), time=0) is None
    assert not drawn.picture.autoplay and drawn.picture.lit_at(1, drawn.picture.chosen()) == []


def test_the_buggy_scale_shows_in_the_plan_and_in_the_error():
    drawn = picture(viz.example("fft_inverse"), lowering=viz.passes.buggy.lower_fft_to_gpu)
    assert [name for name, (_, how) in drawn.facts.items() if how.startswith("Wrong")] == ["scale"]
    value, how = drawn.facts["scale"]
    assert float(value) == float(np.float32(1 / 6)) and str(1 / 6) in how
    assert "more than rounding explains" in drawn.text(tab=SIGNALS)
    assert_all_legible(drawn)


@pytest.mark.usefixtures("cupy")
def test_the_device_is_the_one_that_ran(tmp_path):
    lab = viz.FftLab(viz.example("fft_inverse"), device="gpu")
    lowered = FftDrawn(lab)
    assert NAME in lowered.text() and "CUDA events" in lowered.text(tab=TIMES)
    assert lowered.facts["workspace"][0].endswith(" bytes") and lowered.is_rounding
    assert NAME in viz.export(lab, tmp_path / "lab.svg")[0].read_text()
    assert_all_legible(lowered)
    for step, is_live in ((0, True), (1, True), (2, False)):
        assert "Ran on the CPU" in lowered.server.drawing(step, None, is_live)[0].markup(1)


@pytest.mark.parametrize("step", range(3))
def test_a_picture_for_a_page_is_the_same_each_time(step):
    trace = viz.trace(viz.example("fft_inverse"), viz.passes.lower_fft_to_gpu())
    first, second = (TraceServer(trace).picture_data(step, None, is_live=False) for _ in range(2))
    assert first == second
    assert first["beats"] and "in a live notebook" in first["animation"]["markup"]


def test_each_fft_of_a_program_gets_what_reaches_it():
    x = np.arange(8, dtype=np.float32)
    trace = viz.trace(viz.from_jax(lambda x: jnp.fft.irfft(2 * jnp.fft.rfft(x + 1)), x))
    pictures = [FftDrawn(trace, step=step) for step in range(6)]
    inverses = ["IRFFT as" in drawn.text() for drawn in pictures]
    assert sum(inverses) == 3
    for drawn, is_inverse in zip(pictures, inverses, strict=True):
        expected = 2 * np.fft.rfft(x + 1) if is_inverse else x + 1
        shown = [drawn.holds("input", (0, index)) for index in range(len(expected))]
        np.testing.assert_allclose(shown, expected, rtol=1e-3)
        assert "what reaches this FFT" in drawn.notes and drawn.input == 0
        drawn.assert_legible()


def test_made_up_arguments_are_called_so():
    drawn = picture(viz.from_jax(jnp.fft.rfft, jax.ShapeDtypeStruct((8,), np.float32)))
    assert "made-up arguments" in drawn.notes and "what reaches" not in drawn.notes
    assert drawn.server.inputs()[drawn.input].startswith("made up")


def test_two_ffts_in_one_block_and_one_in_place():
    type = "memref<4xcomplex<f32>>"
    fft = (
        '"lmhlo.fft"(%x, %x) {fft_length = dense<4> : tensor<1xi64>, fft_type = #mhlo<fft_type FFT>}'
        f" : ({type}, {type}) -> ()"
    )
    program = f"""func.func @main(%x: {type}) {{
      "tfrt_gpu.streamify"() ({{
      ^bb0(%chain: !tfrt.chain, %stream: !tfrt_gpu.stream):
        {fft}
        {fft}
        "tfrt.return"(%chain) : (!tfrt.chain) -> ()
      }}) : () -> ()
      return
    }}"""
    x = np.array([1, 2, 3, 4j], np.complex64)
    drawn = picture(program, x)
    shown = [[drawn.holds(side, (0, index)) for index in range(4)] for side in ("input", "output")]
    np.testing.assert_allclose(shown, [np.fft.fft(x), np.fft.fft(np.fft.fft(x))], atol=1e-3)


def test_an_fft_that_no_run_reaches_gets_a_signal_and_says_so():
    unused = tensor_program("RFFT", (8,), "tensor<8xf32>", "tensor<5xcomplex<f32>>")
    drawn = picture("func.func @main() { return }\n" + unused.replace("@main", "@unused"))
    assert "made up because no run of the program reached" in drawn.notes and drawn.input is None
    assert drawn.stems("Spectrum out") == pytest.approx([0, 4, 0, 2, 0], abs=1e-5)


def test_the_peaks_of_a_band_can_be_read_and_any_element_can_be_typed():
    time = np.arange(512) / 512
    x = (np.cos(2 * np.pi * 37 * time) + 0.5 * np.cos(2 * np.pi * 150 * time)).astype(np.complex64)
    drawn = picture(viz.from_jax(jnp.fft.fft, x), x)
    plot = drawn.plot("Spectrum out")
    assert {"37", "150", "362", "475", "64", "256", "448"} <= {text.text for text in plot.iter("text")}
    assert "Largest from 32 to 41: magnitude 256 at 37" in [title.text for title in plot.iter("title")]
    for index in 37, 150, 300:
        assert drawn.holds("output", (0, index)) == pytest.approx(np.fft.fft(x)[index], abs=0.01)
    assert_all_legible(drawn)


def test_a_large_buffer_is_summarised_with_its_peak():
    x = np.zeros((3, 100_000), np.float32)
    x[0, 54_321] = 7
    drawn = picture(viz.from_jax(jnp.fft.rfft, x), x)
    assert len(list(drawn.picture.walk())) < 1500
    assert "7" in [text.text for text in drawn.plot("Signal in").iter("text")]
    assert drawn.holds("output", (0, 50_000)) == -7
    assert drawn.probe("input", (1, 77_777)) == (177_777, 711_108)
    assert drawn.holds("input", (1, 77_777)) is None and "Type an index" in drawn.notes
    assert_all_legible(drawn)


@pytest.mark.parametrize("shape", [(1, 1), (9, 999), (10**6, 10**3, 7), (50, 50, 50, 50)])
def test_drawn_indices_are_few_and_include_both_ends(shape):
    indices = IndexGrid(shape, digits=3, is_complex=False, unstored=0, height=90).indices
    assert [(axis[0], axis[-1]) for axis in indices] == [(0, size - 1) for size in shape]
    assert np.prod([len(axis) for axis in indices]) <= 250


@pytest.mark.parametrize("length", [4, 400])
def test_values_that_are_not_finite_are_named(length):
    x = np.resize(np.array([1, np.nan, np.inf, 0], np.float32), length)
    drawn = picture(viz.from_jax(jnp.fft.rfft, x), x)
    np.testing.assert_equal([drawn.holds("input", (0, index)).real for index in range(4)], x[:4])
    assert not re.search(r'="[^"]*\b(nan|inf)', drawn.picture.markup(1, {"tab": SIGNALS}))
    assert_all_legible(drawn)


@pytest.mark.parametrize("lengths", [(65536,), (6553, 6553), (99, 99, 655)])
def test_a_huge_fft_is_laid_out_but_not_run(lengths):
    shape = f"memref<65536x{'x'.join(map(str, lengths))}xcomplex<f32>>"
    drawn = picture(buffer_program("FFT", lengths, shape, shape))
    assert "Not run" in drawn.text() and f"{65536 * int(np.prod(lengths)):,} elements" in drawn.notes
    assert f"strides [{np.prod(lengths)}, " in drawn.text()
    assert drawn.facts["workspace"][0] == "unknown without a run"
    assert_all_legible(drawn)


def test_an_fft_past_exact_offsets_shows_its_plan():
    shape = "memref<65536x65536x65536xcomplex<f32>>"
    drawn = picture(buffer_program("FFT", (65536, 65536), shape, shape))
    assert "Memory is not drawn" in drawn.notes and "4294967296" in drawn.text(tab=LAYOUT)
    assert_all_legible(drawn)


@pytest.mark.parametrize("step", range(3))
def test_an_empty_fft_has_nothing_to_run(step):
    drawn = picture(tensor_program("RFFT", (4,), "tensor<0x4xf32>", "tensor<0x3xcomplex<f32>>"), step=step)
    assert (drawn.picture.beats, drawn.picture.chosen()) == ([], {"tab": PLAN})
    assert "no elements" in drawn.notes and "no elements" in drawn.text(tab=SIGNALS)
    assert_all_legible(drawn)


def test_the_hops_along_memory_add_up_to_the_offset():
    sheet = picture(viz.example("fft")).tree(output_0=1, output_1=3, output_2=2)
    tape = next(g for g in sheet.iter("g") if "320 bytes" in [text.text for text in g.findall("text")])
    band, _, marker = tape.findall("rect")
    ends = [path.get("d").split()[-2] for path in tape.findall("path")[1:]]
    offsets = [
        (float(x) - float(band.get("x"))) / float(marker.get("width")) for x in (*ends, marker.get("x"))
    ]
    assert offsets == pytest.approx([20, 35, 37, 37], abs=0.01)
