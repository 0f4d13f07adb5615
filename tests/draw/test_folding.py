"""What a graph shows when its room is small, and what its boxes say."""

import jax
import jax.numpy as jnp
import pytest

import hlo_viz as viz
from hlo_viz.draw.select.fitting import Room
from hlo_viz.draw.select.folds import NO_FOLDS, Folds
from hlo_viz.draw.trace_scenes import TraceScenes, as_trace
from hlo_viz.ir.scopes import scope_names

LAPTOP = Room(1100, 540)


def overview(module, folds=NO_FOLDS, room=LAPTOP):
    trace = as_trace(viz.parse(module) if isinstance(module, str) else module)
    return TraceScenes(trace).overview(trace.graph, folds, room).scene


def titles(scene, *kinds):
    return [box.lines[0].text for box in scene.boxes.values() if box.kind in kinds]


def words(scene):
    return " | ".join(line.text + line.suffix for box in scene.boxes.values() for line in box.lines)


def model(weights, x):
    for number, w in enumerate(weights):
        with jax.named_scope(f"layer{number}"):
            with jax.named_scope("mix"):
                x = jax.nn.softmax(jnp.einsum("td,sd->ts", x, x)) @ x
            with jax.named_scope("mlp"):
                x = jax.nn.gelu(x @ w)
    return x


def layers(count):
    return viz.from_jax(model, [jnp.ones((8, 8))] * count, jnp.ones((4, 8)))


def test_a_sort_reads_as_two_loops_around_its_stages():
    after = TraceScenes(viz.trace(viz.from_jax(jnp.sort, jnp.ones(8)))).comparison(0, room=LAPTOP).after.scene
    assert titles(after, "holder")[-2:] == ["for", "for"]
    assert sorted(titles(after, "group")) == ["compare", "read", "swap"]
    assert "%sweep = 0 to 8" in words(after)


def test_a_model_opens_by_its_scopes_and_each_opens_in_place():
    module = layers(5)
    scene = overview(module)
    assert sorted(titles(scene, "group")) == [f"layer{number}" for number in range(5)]
    assert "3 dot_general" in words(scene)
    groups = {box.lines[0].text: box for box in scene.boxes.values() if box.kind == "group"}
    ends = {(wire.edge.source, wire.edge.target) for wire in scene.wires.values()}
    assert (groups["layer1"].key, groups["layer2"].key) in ends
    opened = overview(module, NO_FOLDS.open(groups["layer2"].target[1]))
    inside = [box.lines[0].text for box in opened.boxes.values() if box.parent == groups["layer2"].key]
    assert {"mix", "mlp"} <= set(inside)


def test_many_layers_go_in_runs():
    scene = overview(layers(30))
    assert LAPTOP.overflow([scene.bounds[2:]]) <= 1
    assert any(title.startswith("layer0 … layer") for title in titles(scene, "group"))


def test_with_no_scopes_the_boxes_are_lines_of_python():
    def plain(x):
        x = jax.nn.gelu(x @ x.T)
        return jax.nn.softmax(x)

    scene = overview(viz.from_jax(plain, jnp.ones((4, 4))))
    assert sorted(titles(scene, "group")) == ["return jax.nn.softmax(x)", "x = jax.nn.gelu(x @ x.T)"]


def test_scopes_lose_what_jax_wraps_them_in():
    assert scope_names("jit(f)/transpose(jvp(a/b))/vmap(c)/jvp()/add") == (
        "f",
        "a/b (backward)",
        "c",
        "forward",
    )


def test_a_dot_general_shows_its_einsum_and_a_constant_is_a_note():
    module = viz.from_jax(lambda x: jnp.einsum("td,sd->ts", x, x) * 0.5, jnp.ones((4, 8)))
    scene = overview(module, room=Room(600, 330))
    assert "td,sd->ts" in words(scene) and "× 0.5" in words(scene)
    assert "constant" not in titles(scene, "op")


def test_a_fold_from_an_earlier_step_does_not_hide_the_change():
    trace = viz.trace(viz.example("case"))
    function = frozenset([trace.module.functions["main"].id])
    for folds, is_drawn in ((Folds(closed=function), False), (Folds(closed_earlier=function), True)):
        assert (trace[1].edit.root.id in TraceScenes(trace).comparison(1, folds).before.drawn) == is_drawn


def test_a_top_level_op_needs_no_name():
    scene = overview('"toy.graph"() ({ "toy.end"() : () -> () }) : () -> ()')
    assert titles(scene, "holder", "op") == ["graph", "end"]


def loops(count):
    """So many loops in a row, each of a test and a body."""
    blocks = "".join(
        f"""^test{n}(%i{n}: index):
          %more{n} = arith.cmpi slt, %i{n}, %n : index
          cf.cond_br %more{n}, ^body{n}, ^test{n + 1}(%i{n} : index)
        ^body{n}:
          %next{n} = arith.addi %i{n}, %n : index
          cf.br ^test{n}(%next{n} : index)
        """
        for n in range(count)
    )
    return f"""func.func @main(%n: index) -> index {{
      cf.br ^test0(%n : index)
      {blocks}^test{count}(%end: index):
      return %end : index }}"""


@pytest.mark.parametrize("count", [1, 15])
def test_blocks_stand_by_their_branches(count):
    scene = overview(loops(count))
    assert LAPTOP.overflow([scene.bounds[2:]]) <= 1
    branches = [wire for wire in scene.wires.values() if wire.edge.kind in ("branch", "back")]
    assert len(branches) >= 4
    for wire in branches:
        assert (wire.points[0][1] < wire.points[-1][1]) == (wire.edge.kind == "branch")
    assert any(wire.edge.kind == "back" for wire in branches) or "loop ^bb" in words(scene)


def test_layouts_and_shardings_show_unless_they_are_the_default():
    scene = overview("""func.func @main(%x: tensor<4x2xf32> {mhlo.sharding = "{devices=[2,1]0,1}"},
        %m: memref<4x2xf32, strided<[1, 4]>>) -> tensor<4x2xf32> {
      %a = stablehlo.abs %x {mhlo.sharding = "{replicated}", mhlo.layout_mode = "{1,0}"} : tensor<4x2xf32>
      %b = stablehlo.sine %a {mhlo.layout_mode = "{0,1}"} : tensor<4x2xf32>
      return %b : tensor<4x2xf32> }""")
    said = words(scene)
    assert "sharded {devices=[2,1]0,1}" in said and "layout {0,1}" in said and "strided<[1, 4]>" in said
    assert "replicated" not in said and "{1,0}" not in said


def test_a_fold_of_several_lines_has_none_of_them_as_its_title():
    def plain(x):
        a = jnp.tanh(x @ x) + 1
        b = jnp.exp(a * a) - a
        c = jnp.sin(b + 2) * b
        d = jnp.cos(c * 3) / c
        return jnp.sqrt(d * d) + d

    scene = overview(viz.from_jax(plain, jnp.ones((4, 4))), room=Room(600, 260))
    folds = [box for box in scene.boxes.values() if box.kind == "group"]
    mixed = [box for box in folds if len({op.source.line for op in box.ops}) > 1]
    assert mixed and all(box.lines[0].text.endswith(" ops") for box in mixed)


def test_a_fold_has_a_wire_from_one_whose_ops_come_mostly_later():
    def interleaved(x):
        with jax.named_scope("source"):
            early = jnp.sin(x)
        with jax.named_scope("user"):
            used = jnp.exp(jnp.cos(early))
        with jax.named_scope("source"):
            late = jnp.tanh(jnp.sqrt(jnp.abs(jnp.floor(jnp.ceil(x)))))
        return used, late

    scene = overview(viz.from_jax(interleaved, jnp.ones(4)), room=Room(600, 260))
    keys = {box.lines[0].text: box.key for box in scene.boxes.values()}
    assert (keys["source"], keys["user"]) in {(w.edge.source, w.edge.target) for w in scene.wires.values()}
