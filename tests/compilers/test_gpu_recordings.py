"""Real dumps of XLA's compiler for the H100, which notebooks/recordings/record_gpu.py made with no card."""

from pathlib import Path

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.compilers.xla_passes import purpose_of
from hlo_viz.ir.collectives import kind_of
from hlo_viz.ir.gemms import is_gemm
from hlo_viz.mlir import gpu_cards

FOLDER = Path(__file__).parents[2] / "notebooks" / "recordings" / "h100"


def attention(q, k, v):
    weights = np.exp(q @ k.T)
    return weights / weights.sum(1, keepdims=True) @ v


FUNCTIONS = {
    "spectra": lambda x: np.fft.rfft2(x, axes=(0, 1)),
    "attention": attention,
    "layer": lambda x, w, b: np.maximum(x @ w + b, 0),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_step_computes_the_function_and_says_what_it_is_for(name):
    trace, random = viz.load_trace(FOLDER, module=name), np.random.default_rng(0)
    taken = trace.module.functions["main"].regions[0].block.arguments
    arguments = [random.normal(size=value.type.shape).astype("f") for value in taken]
    for step in trace:
        (got,) = viz.run(step.after, *arguments)
        np.testing.assert_allclose(got, FUNCTIONS[name](*arguments), rtol=1e-4, atol=1e-4)
    assert all(purpose_of(step.title) for step in trace[:-1])


def test_the_last_step_lists_the_launches_and_draws_each_on_its_op(tmp_path):
    trace = viz.load_trace(FOLDER, module="spectra")
    assert trace[-1].explanation.endswith(
        "1. wrapped_transpose (grid 1, 64 threads); 2. fft.0.0 (a call of cuFFT); "
        "3. wrapped_transpose.1 (grid 1, 40 threads)."
    )
    (svg,) = viz.export(trace[-1], tmp_path / "launches.svg")
    assert all(f"launch {number}: " in svg.read_text() for number in (1, 2, 3))


def test_a_cublas_call_is_checked_and_costed():
    trace = viz.load_trace(FOLDER, module="layer")
    (call,) = filter(is_gemm, trace.result.walk())
    assert trace.maker(call.id) and viz.check(trace).ok
    assert viz.cost(trace.result).flops == 2 * 16 * 32 * 8


def test_a_collective_in_two_halves_is_counted_once():
    trace = viz.load_trace(FOLDER, module="sharded")
    assert [op.name for op in trace.result.walk() if kind_of(op)] == ["xla.all_reduce_start"]
    assert viz.cost(trace.result).sent == 16 * 16 * 4 * 3 // 2


def test_without_the_plugin_the_error_gives_the_command(monkeypatch):
    monkeypatch.setattr(gpu_cards, "find_spec", lambda name: None)
    with pytest.raises(viz.HloVizError, match=r'pip install "jax\[cuda12-local\]=='):
        viz.Xla(target="h100").trace(np.sin, 1.0)
    with pytest.raises(viz.HloVizError, match="there are cpu, a100, h100"):
        viz.Xla(target="tpu")
