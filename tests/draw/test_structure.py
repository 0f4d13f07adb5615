"""A program that has no scopes is folded by what repeats, and cut where few values cross."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.select.fitting import Room
from hlo_viz.draw.select.structure import crossings, cut, repeats
from hlo_viz.draw.trace_scenes import TraceScenes, as_trace
from tests.support.drawing_laws import said

UNARY = ["negate", "abs", "sine", "cosine", "tanh", "exponential", "floor", "sqrt"]


def stack(rng, layers):
    """HLO text of a few ops and then so many copies of one random layer, between which one value passes."""
    lines, last = ["v = f32[8,8] parameter(0)"], "v"
    for number in range(rng.integers(4)):
        lines.append(f"p{number} = f32[8,8] ceil({last})")
        last = f"p{number}"
    inner = rng.choice(UNARY, rng.integers(6, 20))
    for layer in range(layers):
        skip, last = last, f"g{layer}"
        lines.append(f"{last} = f32[8,8] all-reduce({skip}), to_apply=plus")
        for number, name in enumerate(inner):
            lines.append(f"u{layer}_{number} = f32[8,8] {name}({last})")
            last = f"u{layer}_{number}"
        product = f"dot({last}, {skip}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}"
        lines.append(f"d{layer} = f32[8,8] {product}")
        last = f"d{layer}"
    plus = "plus {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT c = f32[] add(a, b)\n}"
    body = "\n".join([*lines, f"ROOT r = f32[8,8] log({last})"])
    return viz.parse(f"HloModule m\n{plus}\nENTRY e {{\n{body}\n}}")


def body_of(module):
    return module.functions["main"].regions[0].block.ops[:-1]


@pytest.mark.parametrize("seed", range(6))
def test_each_layer_is_found(seed):
    rng = np.random.default_rng(seed)
    layers = int(rng.integers(3, 12))
    ops = body_of(stack(rng, layers))
    (starts,) = repeats(ops, crossings(ops))
    assert [ops[start].short_name for start in starts] == [*["all_reduce"] * layers, "log"]


@pytest.mark.parametrize("seed", range(3))
def test_a_cut_falls_between_layers(seed):
    ops = body_of(stack(np.random.default_rng(seed), 9))
    runs = cut(ops, 4, crossings(ops))
    assert [op for run in runs for op in run] == list(ops)
    assert [run[0].short_name for run in runs[1:]] == ["all_reduce"] * 3


def test_the_products_and_collectives_of_a_stack_are_in_sight():
    trace = as_trace(stack(np.random.default_rng(0), 24))
    scene = TraceScenes(trace).overview(trace.graph, room=Room(1100, 500)).scene
    words = " ".join(map(said, scene.boxes.values()))
    assert "24 repeats" in words and "24 dot, 24 all_reduce" in words and " @ " in words
