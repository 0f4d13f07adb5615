"""The laws of a picture, on the steps of the examples, the labs and generated programs, in three rooms."""

import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.graph.svg import scene_markup
from hlo_viz.draw.marks.elements import markup
from hlo_viz.draw.morph.keyframes import plan
from hlo_viz.draw.select.fitting import Room
from hlo_viz.draw.trace_scenes import PAGE, TraceScenes, as_trace
from hlo_viz.views.server import TraceServer
from tests.support import drawing_laws as laws
from tests.support import random_programs
from tests.support.transformer import transformer_gradient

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


TRACES = {
    **{name: lambda name=name: viz.trace(viz.example(name)) for name in viz.examples()},
    **{
        lab: lambda lab=lab: getattr(viz, lab)().trace
        for lab in ("UnrollLab", "CaseLab", "SortLab", "ShardLab", "EinsumLab", "FftLab")
    },
    **{make.__name__: lambda make=make: make(SEED) for make in (control_flow, compiled, tiled)},
    "real passes": lambda: viz.trace(transformer_gradient(1), viz.passes.mlir("inline,canonicalize,cse")),
}


def assert_lawful(scene, graph, changed=()):
    assert laws.unshown_operands(scene, graph) == []
    assert laws.uncounted(scene, graph, changed) == []
    assert laws.shapeless(scene) == []
    assert laws.empty_panes(scene) == []
    assert laws.overprinted(scene_markup(scene)) == []


@pytest.mark.parametrize("name", TRACES)
def test_every_step_and_every_stage_of_its_morph(name):
    scenes = TraceScenes(TRACES[name]())
    for step in scenes.trace:
        for number, change in enumerate(step.changes[:CHANGES_OF_A_STEP]):
            changed = (*change.erased, *change.created, *change.updated)
            for room in ROOMS:
                comparison = scenes.comparison(step.index, room=room, change=number)
                assert_lawful(comparison.before.scene, step.graph_before, changed)
                assert_lawful(comparison.after.scene, step.graph_after, changed)
                morph = plan(comparison)
                marks, stages = morph.marks(), len(morph.captions)
                for stage in range(1, stages):
                    assert laws.overprinted(markup(marks, round(stage / stages, 5))) == [], (
                        step,
                        room,
                        stage,
                    )
    for module in scenes.trace.module, scenes.trace.result:
        whole = as_trace(module)
        for room in ROOMS:
            assert_lawful(TraceScenes(whole).overview(whole.graph, room=room).scene, whole.graph)


@pytest.mark.parametrize("name", ["case", "sort", "unroll", "einsum", "while", "compiled"])
def test_values_and_costs_cover_no_box(name):
    server = TraceServer(TRACES[name]())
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
