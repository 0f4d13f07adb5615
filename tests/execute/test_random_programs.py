"""Every step of a random program gives what XLA or NumPy gives, and the checker agrees."""

import jax
import numpy as np
import pytest

import hlo_viz as viz
from tests.support import random_programs
from tests.support.xla import assert_agree, on_xla


def assert_every_step(trace, cases):
    """`cases` pairs arguments with results."""
    assert len(trace) > 0 and trace.error is None
    for module in (trace.module, *(step.after for step in trace)):
        for arrays, wanted in cases:
            assert_agree(viz.run(module, *arrays), wanted)
    for verdict in viz.check(trace).verdicts:
        assert verdict.status == "same" or verdict.reason.startswith("no input reached"), verdict


@pytest.mark.parametrize("seed", range(12))
def test_nested_control_flow(seed):
    rng = np.random.default_rng(seed)
    function = jax.jit(random_programs.control_flow(rng, depth=3))
    inputs = [
        (np.int32(n), rng.integers(-5, 6, random_programs.LENGTH, np.int32)) for n in (-1, 0, 1, 2, 3, 9)
    ]
    trace = viz.trace(viz.from_jax(function, *inputs[0]))
    assert_every_step(trace, [(arrays, [function(*arrays)]) for arrays in inputs])


@pytest.mark.parametrize("seed", range(12))
def test_branches_with_any_index(seed):
    rng = np.random.default_rng(seed)
    text = random_programs.raw_branches(rng, depth=3)
    inputs = [np.int32(pair) for pair in [(0, 1), (1, 2), (2, 0), (-1, 3), (3, -(2**31)), (2**31 - 1, 1)]]
    assert_every_step(viz.trace(viz.parse(text)), [(pair, on_xla(text, *pair)) for pair in inputs])


@pytest.mark.parametrize("seed", range(20))
def test_sorts(seed):
    text, arrays, wanted = random_programs.sort(np.random.default_rng(seed))
    assert_every_step(viz.trace(viz.parse(text)), [(arrays, wanted)])


@pytest.mark.parametrize("seed", range(20))
def test_vector_chains(seed):
    text, tile, arrays, wanted = random_programs.vector_chain(np.random.default_rng(seed))
    assert_every_step(viz.trace(viz.parse(text), viz.passes.unroll_vectors(tile)), [(arrays, wanted)])


@pytest.mark.parametrize("seed", range(20))
def test_the_checker_first_blames_the_step_at_which_numpy_first_disagrees(seed):
    text, tile, arrays, wanted = random_programs.vector_chain(np.random.default_rng(seed))
    trace = viz.trace(viz.parse(text), viz.passes.buggy.unroll_vectors(tile))
    for step, verdict in zip(trace, viz.check(trace, *arrays).verdicts, strict=True):
        if verdict.status == "invalid":
            break
        is_right = all(map(np.array_equal, viz.run(step.after, *arrays), wanted))
        shows = verdict.status == "different" and verdict.counterexample.is_output
        assert is_right != shows, verdict
        if shows:
            break
