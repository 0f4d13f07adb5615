import json

import jax.numpy as jnp
import numpy as np
import pytest
from hlo_viz.widgets.narrator import Narrator
from jax import lax

import hlo_viz as viz
from hlo_viz.draw.pictures.fft_samples import drawn_indices
from tests.support.fake_cupy import NAME, cupy  # noqa: F401
from tests.support.fft_cases import KINDS, SHAPES, buffer_program, tensor_program


def picture(program, *arrays, step=-1, lowering=viz.passes.lower_fft_to_gpu, is_live=True, **settings):
    trace = viz.trace(viz.parse(program) if isinstance(program, str) else program, lowering())
    narrator = Narrator(trace, arrays, settings={"device": "cpu"} | settings)
    return json.loads(json.dumps(narrator.picture(step, is_live=is_live), allow_nan=False))


def facts(data):
    return {row["name"]: row for group in data["facts"] for row in group["rows"]}


def drawn(buffer, state="final"):
    numbers = [complex(*parts) for parts in buffer["values"][state]]
    return np.reshape(numbers, [len(axis) for axis in buffer["indices"]])


@pytest.mark.parametrize(("batch", "lengths"), SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_buffers_are_numpys(kind, batch, lengths):
    axes = tuple(range(-len(lengths), 0))
    signal = np.random.default_rng(0).normal(size=(*batch, *lengths)).astype(np.float32)
    operand = {"RFFT": signal, "IRFFT": np.fft.rfftn(signal, axes=axes)}.get(kind, signal * (1 + 2j))
    name = f"{kind.lower()}n"
    expected = getattr(np.fft, name)(operand, lengths, axes)
    data = picture(viz.from_jax(lambda x: lax.fft(x, getattr(lax.FftType, kind), lengths), operand), operand)

    for buffer, array in zip(data["buffers"], (operand, expected), strict=True):
        flat, index = array.reshape(-1), np.ix_(*buffer["indices"])
        offsets = sum(each * stride for each, stride in zip(index, buffer["strides"], strict=True))
        np.testing.assert_allclose(drawn(buffer), flat[offsets], atol=1e-4)
        assert buffer["width"] == array.itemsize
    assert [buffer["halfOf"] for buffer in data["buffers"]] == [
        lengths[-1] if kind == halved else None for halved in ("IRFFT", "RFFT")
    ]
    if kind.startswith("I"):
        output = data["buffers"][1]
        np.testing.assert_allclose(drawn(output, "unscaled"), drawn(output) * np.prod(lengths), atol=1e-3)
    assert data["run"]["plots"]["error"]["isRounding"]
    assert not any(row["isWrong"] for row in facts(data).values())


def test_the_plan_of_the_gallerys_rfft():
    values = {name: row["value"] for name, row in facts(picture(viz.example("fft"))).items()}
    assert values == {
        **{"type": "CUFFT_R2C", "direction": "CUFFT_FORWARD", "dims": "[4, 8]", "batch": "2"},
        **{"in_shape": "[2, 4, 8]", "in_strides": "[32, 8, 1]", "in_strides_bytes": "[128, 32, 4]"},
        **{"in_embed": "[4, 8]", "in_stride": "1", "in_dist": "32"},
        **{"out_shape": "[2, 4, 5]", "out_strides": "[20, 5, 1]", "out_strides_bytes": "[160, 40, 8]"},
        **{"out_embed": "[4, 5]", "out_stride": "1", "out_dist": "20"},
        **{"workspace": "unknown on the CPU", "scale": "none"},
    }


def test_the_ops_are_the_steps_own_and_each_is_timed():
    module = viz.example("fft_inverse")
    data, step = picture(module), viz.trace(module, viz.passes.lower_fft_to_gpu())[-1]
    assert [(op["id"], op["name"]) for op in data["ops"]] == [(op.id, op.name) for op in step.created]
    assert [op["result"] for op in data["ops"] if op["isOnChain"]] == ["%workspace", "%executed", "%scaled"]
    assert all(op["seconds"] > 0 for op in data["ops"])
    assert (data["run"]["device"], data["run"]["clock"]) == ("cpu", "perf_counter")


def test_the_buggy_scale_shows_in_the_plan_and_in_the_error():
    data = picture(viz.example("fft_inverse"), lowering=viz.passes.buggy.lower_fft_to_gpu)
    assert [name for name, row in facts(data).items() if row["isWrong"]] == ["scale"]
    assert float(facts(data)["scale"]["value"]) == float(np.float32(1 / 6))
    assert str(1 / 6) in facts(data)["scale"]["how"]
    assert not data["run"]["plots"]["error"]["isRounding"]


@pytest.mark.usefixtures("cupy")
def test_the_device_is_the_one_that_ran():
    module = viz.example("fft_inverse")
    lowered = picture(module, device="auto")
    assert NAME in lowered["run"]["device"] and lowered["run"]["clock"] == "CUDA events"
    assert facts(lowered)["workspace"]["value"].endswith(" bytes")
    assert lowered["run"]["plots"]["error"]["isRounding"]
    for on_cpu in ({"step": 0}, {"step": 1}, {"is_live": False}):
        assert picture(module, device="gpu", **on_cpu)["run"]["device"] == "cpu"


@pytest.mark.parametrize("step", range(3))
def test_a_picture_for_a_file_is_the_same_each_time(step):
    first, second = (picture(viz.example("fft_inverse"), step=step, is_live=False) for _ in range(2))
    assert first == second
    assert first["ops"] and all(op["seconds"] is None for op in first["ops"])


def test_each_fft_of_a_program_gets_what_reaches_it():
    x = np.arange(8, dtype=np.float32)
    module = viz.from_jax(lambda x: jnp.fft.irfft(2 * jnp.fft.rfft(x + 1)), x)
    pictures = [picture(module, x, step=step) for step in range(6)]
    assert sorted(data["kind"] for data in pictures) == ["IRFFT"] * 3 + ["RFFT"] * 3
    for data in pictures:
        expected = {"RFFT": x + 1, "IRFFT": 2 * np.fft.rfft(x + 1)}[data["kind"]]
        np.testing.assert_allclose(drawn(data["buffers"][0])[0], expected, atol=1e-4)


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
    input, output = (drawn(buffer)[0] for buffer in picture(program, x)["buffers"])
    np.testing.assert_allclose([input, output], [np.fft.fft(x), np.fft.fft(np.fft.fft(x))], atol=1e-4)


def test_an_fft_that_no_run_reaches_gets_a_signal_and_says_so():
    unused = tensor_program("RFFT", (8,), "tensor<8xf32>", "tensor<5xcomplex<f32>>").replace(
        "@main", "@unused"
    )
    data = picture("func.func @main() { return }\n" + unused)
    assert "no run of the program reached" in data["run"]["source"]
    assert data["run"]["plots"]["spectrum"]["curves"][0]["high"] == pytest.approx([0, 4, 0, 2, 0], abs=1e-5)


def test_a_large_buffer_is_summarised_with_its_peak():
    x = np.zeros((3, 100_000), np.float32)
    x[0, 54_321] = 7
    data = picture(viz.from_jax(jnp.fft.rfft, x), x)
    assert len(json.dumps(data)) < 50_000
    assert max(data["run"]["plots"]["signal"]["curves"][0]["high"]) == 7
    assert data["buffers"][1]["indices"][1][-1] == 50_000


@pytest.mark.parametrize("shape", [(1, 1), (9, 999), (10**6, 10**3, 7), (50, 50, 50, 50)])
def test_drawn_indices_are_few_and_include_both_ends(shape):
    indices = drawn_indices(shape)
    assert [(axis[0], axis[-1]) for axis in indices] == [(0, size - 1) for size in shape]
    assert np.prod([len(axis) for axis in indices]) <= 250


def test_values_that_are_not_finite_become_nulls():
    x = np.array([1, np.nan, np.inf, 0], np.float32)
    data = picture(viz.from_jax(jnp.fft.rfft, x), x)
    assert data["buffers"][0]["values"]["final"] == [[1], [None], [None], [0]]


def test_a_huge_fft_is_laid_out_but_not_run():
    shape = "memref<65536x65536xcomplex<f32>>"
    data = picture(buffer_program("FFT", (65536,), shape, shape))
    assert data["run"] is None and "4,294,967,296 elements" in data["notice"]
    assert data["buffers"][0]["strides"] == [65536, 1]
    assert facts(data)["workspace"]["value"] == "unknown without a run"


@pytest.mark.parametrize("step", range(3))
def test_an_empty_fft_has_nothing_to_run(step):
    data = picture(tensor_program("RFFT", (4,), "tensor<0x4xf32>", "tensor<0x3xcomplex<f32>>"), step=step)
    assert (data["run"], data["buffers"], data["ops"]) == (None, [], [])
    assert "no elements" in data["notice"]
