"""The laws of a picture, on the labs and on generated programs. test_scenes.py holds the examples to them."""

import os
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.graph.svg import scene_markup
from hlo_viz.draw.select.fitting import Room
from hlo_viz.draw.trace_scenes import PAGE, TraceScenes
from hlo_viz.views.server import TraceServer
from tests.support import drawing_laws as laws
from tests.support import random_programs

SEED = int(os.environ.get("HLO_VIZ_SEED", 1))
ROOMS = [PAGE, Room(1060, 420), Room(400, 420, False)]
CHANGES_OF_A_STEP = 2
LAYERS = [
    lambda a, b: jax.nn.gelu(a @ b),
    lambda a, b: jax.nn.standardize(a) * b[0],
    lambda a, b: jax.nn.logsumexp(a, 1, keepdims=True) - b,
    lambda a, b: jnp.where(jnp.tri(4, dtype=bool), a, -b.T),
    lambda a, b: jnp.roll(a, 1, 0) * jnp.cumsum(b, 1),
    lambda a, b: jax.lax.scan(lambda s, row: (jnp.sin(s + row), s), a[0], b)[1],
]


def control_flow(seed):
    function = random_programs.control_flow(np.random.default_rng(seed), 2)
    return viz.trace(viz.from_jax(function, np.int32(1), np.arange(random_programs.LENGTH, dtype=np.int32)))


def compiled(seed):
    rng = np.random.default_rng(seed)
    plan = [(LAYERS[rng.integers(len(LAYERS))], rng.integers(count)) for count in range(2, 5)]

    def function(x, w):
        values = [x, w]
        for layer, other in plan:
            values.append(layer(values[-1], values[other]))
        return values[-1]

    return viz.trace_xla(function, *rng.normal(size=(2, 4, 4)).astype("f"))


def tiled(seed):
    text, tile, *_ = random_programs.vector_chain(np.random.default_rng(seed))
    return viz.trace(viz.parse(text), viz.passes.unroll_vectors(tile=tile))


LABS = "UnrollLab", "CaseLab", "SortLab", "ShardLab", "EinsumLab", "FftLab"
GENERATED = {make.__name__: make for make in (control_flow, compiled, tiled)}


@cache
def trace_of(name):
    if name in LABS:
        return getattr(viz, name)().trace
    return GENERATED[name](SEED) if name in GENERATED else viz.trace(viz.example(name))


@pytest.mark.parametrize("name", [*LABS, *GENERATED])
def test_every_step_and_every_stage_of_its_morph(name):
    scenes = TraceScenes(trace_of(name))
    for step in scenes.trace:
        for number, change in enumerate(step.changes[:CHANGES_OF_A_STEP]):
            for room in ROOMS:
                pair = scenes.comparison(step.index, room=room, change=number)
                laws.assert_a_change_is_lawful(pair, change)
    laws.assert_both_ends_are_lawful(scenes.trace, ROOMS)


@pytest.mark.parametrize("name", ["case", "sort", "unroll", "einsum", "while", "compiled"])
def test_values_and_costs_cover_no_box(name):
    server = TraceServer(trace_of(name))
    for step in server.trace.steps[-3:]:
        viewpoint = {"step": step.index, "input": 0, "room": ROOMS[1], "colouring": "bytes"}
        for view in server.panes(viewpoint)[0].values():
            boxes = view.scene.boxes.values()
            chips = [box for box in boxes if box.kind == "chip"]
            covered = [
                (c, b)
                for c in chips
                for b in boxes
                if b.key not in (c.key, c.parent) and c.rect.meets(b.solid)
            ]
            assert chips and covered == []
            assert laws.overprinted(scene_markup(view.scene)) == []
