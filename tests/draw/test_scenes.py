"""What must hold for the picture of any step."""

import re
from itertools import combinations

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.draw.graph.labels import constant_of
from hlo_viz.draw.graph.legend import legend
from hlo_viz.draw.graph.scene import Box, line_size
from hlo_viz.draw.graph.scene_building import Arranger, Spacing
from hlo_viz.draw.graph.svg import box_content
from hlo_viz.draw.marks.elements import markup
from hlo_viz.draw.morph.keyframes import plan
from hlo_viz.draw.select.fitting import Room
from hlo_viz.draw.trace_scenes import PAGE, TraceScenes
from tests.support.drawing_laws import assert_a_change_is_lawful, assert_both_ends_are_lawful, said
from tests.support.transformer import transformer_gradient


def loop_around_cond(x):
    return lax.while_loop(lambda y: y.sum() < 9, lambda y: lax.cond(y[0] > 0, jnp.exp, jnp.sort, y), x)


TRACES = {name: lambda name=name: viz.trace(viz.example(name)) for name in viz.examples()} | {
    "nested": lambda: viz.trace(viz.from_jax(loop_around_cond, jnp.ones(3))),
    "folded": lambda: viz.trace(transformer_gradient(2)),
    "real passes": lambda: viz.trace(transformer_gradient(1), viz.passes.mlir("inline,canonicalize,cse")),
}


ROOMS = {"page": PAGE, "projector": Room(1060, 420), "beside a picture": Room(400, 420, False)}


@pytest.fixture(scope="module", params=TRACES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def trace(name):
    return TRACES[name]()


@pytest.fixture(scope="module")
def drawn(trace):
    """The first changes of every step, in each room: the room, the change, and its pair of scenes."""
    scenes = TraceScenes(trace)
    return [
        (room, change, scenes.comparison(step.index, room=room, change=number))
        for room in ROOMS.values()
        for step in trace
        for number, change in enumerate(step.changes[:4])
    ]


@pytest.fixture
def comparisons(drawn):
    return [comparison for _, _, comparison in drawn]


def scenes(comparisons):
    return [view.scene for each in comparisons for view in (each.before, each.after)]


def overlap(a, b):
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    return across, down


def test_the_laws_of_a_picture_hold(name, trace, drawn):
    for _, change, pair in drawn:
        assert_a_change_is_lawful(pair, change)
    if name != "folded":  # "real passes" has the same program, at half the size.
        assert_both_ends_are_lawful(trace, ROOMS.values())


def test_boxes_are_inside_their_parents_and_clear_of_each_other(comparisons):
    for scene in scenes(comparisons):
        for box in scene.boxes.values():
            assert all(line_size(line)[0] <= box.rect.width for line in box.lines)
            if box.parent:
                assert overlap(box.rect, scene.boxes[box.parent].rect) == pytest.approx(box.rect[2:])
        for a, b in combinations(scene.boxes.values(), 2):
            assert a.parent != b.parent or min(overlap(a.rect, b.rect)) <= 0, (a.key, b.key)


def test_a_badge_stays_below_the_label_of_its_region(comparisons):
    for scene in scenes(comparisons):
        for box in scene.boxes.values():
            radii = [mark.attributes["r"] for mark in box_content(box) if mark.tag == "circle"]
            if radii and box.parent:
                region = scene.boxes[box.parent]
                for label in (mark for mark in box_content(region) if mark.tag == "text"):
                    assert box.rect.y - max(radii) > region.rect.y + label.attributes["y"], box.key


def test_wires_run_from_the_bottom_of_a_box_to_the_top_of_another(comparisons):
    for scene in scenes(comparisons):
        for wire in scene.wires.values():
            source, target = scene.boxes[wire.edge.source].rect, scene.boxes[wire.edge.target].rect
            assert wire.points[0][1] == pytest.approx(source.y + source.height)
            assert wire.points[-1][1] == pytest.approx(target.y)
            assert target.x <= wire.points[-1][0] <= target.x + target.width


def test_it_fits_its_room_and_has_the_rewritten_op_and_its_successor(drawn):
    for room, _, each in drawn:
        assert room.overflow([each.before.size, each.after.size]) <= 1, (room, each.step)
        if each.step.rule:
            assert each.step.edit.root.id in each.before.drawn
            successors = map(each.step.graph_after.definer, each.step.edit.values[:1])
            boxed = {op.id for box in each.after.scene.boxes.values() for op in box.ops}
            assert all(op.id in boxed for op in successors if op in each.step.created)


def test_marks_are_those_of_the_step(comparisons):
    for each in comparisons:
        for view, mark, ops in (
            (each.before, "erased", each.step.erased),
            (each.after, "created", each.step.created),
        ):
            ids = {op.id for op in ops}
            for box in view.scene.boxes.values():
                assert (mark in box.marks) == any(op.id in ids for op in box.ops) or box.is_container


def test_folds_account_for_every_op_of_a_block(comparisons):
    """Less those that are only a note on their user, or the end of their block."""
    for each in comparisons:
        for view, graph in ((each.before, each.step.graph_before), (each.after, each.step.graph_after)):
            boxes = view.scene.boxes
            held = {op.id for box in boxes.values() for op in box.ops}
            for block in {graph.placement(op_id).block for op_id in held}:
                left_out = [op for op in graph.children(block) if op.id not in held]
                telling = [op for op in left_out if not op.is_terminator and not constant_of(graph, op)]
                counted = (
                    int(boxes[f"f{block}"].lines[0].text.split()[0].replace(",", ""))
                    if f"f{block}" in boxes
                    else 0
                )
                size = [sum(len(list(graph.op(op.id).walk())) for op in ops) for ops in (telling, left_out)]
                assert size[0] <= counted <= size[1] or not view.detail.remarks


def test_a_morph_starts_as_before_and_ends_as_after(comparisons):
    for each in comparisons:
        morph = plan(each)
        assert {len(track.rows) for track in morph.tracks} == {len(morph.captions) + 1}
        for frame, scene in ((0, each.before.scene), (-1, each.after.scene)):
            seen = [track for track in morph.tracks if track.rows[frame][0]]
            boxes = {track.key: track.rows[frame][:6] for track in seen if isinstance(track.item, Box)}
            assert boxes == {key: (1, *box.rect, 1) for key, box in scene.boxes.items()}
            assert len(seen) - len(boxes) == len(scene.wires)


@pytest.mark.parametrize("index", [4, 5])
def test_tiles_stand_in_their_order_when_the_end_of_the_block_is_hidden(index):
    comparison = TraceScenes(viz.trace(viz.example("unroll"))).comparison(index, room=Room(1500, 900))
    for view in comparison.before, comparison.after:
        boxes = sorted((box for box in view.scene.boxes.values() if box.kind == "op"), key=lambda b: b.rect.x)
        assert "return" not in [box.ops[0].short_name for box in boxes]
        sums = [str(box.ops[0].result) for box in boxes if box.ops[0].short_name == "addf"]
        assert sums == ["%sum_1", "%sum_2", "%sum_3", "%sum_4"]


def test_where_a_lone_op_is_erased_both_panes_show_that_place():
    def chain(*dead):
        lines = [f"%v{n + 1} = math.sin %v{n} : f32" for n in range(60)]
        return viz.parse(
            "\n".join(["func.func @main(%v0: f32) -> f32 {", *dead, *lines, "return %v60 : f32 }"])
        )

    trace = viz.compare(chain("%dead = arith.constant 1.0 : f32"), chain())
    comparison = TraceScenes(trace).comparison(0)
    before, after = (set(view.scene.boxes) for view in (comparison.before, comparison.after))
    assert after == before - {f"o{trace[0].erased[0].id}"}


def test_an_op_that_stays_notes_each_side_s_own_constant():
    def scaled(factor):
        return viz.parse(f"""func.func @main(%x: f32) -> f32 {{
          %k = arith.constant {factor} : f32
          %y = arith.mulf %x, %k : f32
          return %y : f32 }}""")

    trace = viz.compare(scaled("2.0"), scaled("3.0"))
    scenes, room = TraceScenes(trace), Room(700, 220, False)
    for graph, note in (trace[0].graph_before, "× 2"), (trace[0].graph_after, "× 3"):
        assert any(note in said(box) for box in scenes.overview(graph, room=room).scene.boxes.values())


def test_a_diagram_is_measured_at_no_more_than_its_size(comparisons):
    arranger = Arranger(Spacing())
    for diagram in (view.diagram for each in comparisons for view in (each.before, each.after)):
        least, size, drawn = arranger.least_size(diagram), arranger.size(diagram), arranger.scene(diagram)
        assert size == pytest.approx(drawn.bounds[2:], abs=8)
        assert least[0] <= size[0] + 1 and least[1] <= size[1] + 1


def test_values_that_a_region_takes_keep_their_sides():
    comparison = TraceScenes(viz.trace(viz.example("case"))).comparison(0)
    for view in comparison.before, comparison.after:
        index, x = (
            view.scene.boxes[f"v{v.id}"]
            for v in comparison.step.before.functions["main"].regions[0].block.arguments
        )
        assert index.rect.centre[0] < x.rect.centre[0]


def test_a_wire_with_no_port_lands_below_where_it_last_passed():
    scene = TraceScenes(viz.trace(viz.example("case"))).comparison(0, room=Room(1000, 450)).after.scene
    long = [w.points for w in scene.wires.values() if w.edge.kind == "capture" and len(w.points) > 4]
    assert long
    for *_, (passed, _), _, (landed, _) in long:
        assert landed - passed in (0, pytest.approx(24))


def test_the_count_under_a_graph_agrees_with_its_folds():
    def long(x):
        for _ in range(30):
            x = jnp.sin(jnp.cos(x))
        return jnp.tanh(x / 4)

    pair = TraceScenes(viz.trace_xla(long, np.ones(3, "f"))).comparison(0)
    for view in pair.before, pair.after:
        (fold,) = (box.lines[0].text for key, box in view.scene.boxes.items() if key.startswith("f"))
        assert re.search(rf"\b{fold.strip('+ ops')} of \d+ ops are left out\.", view.notice)


def test_the_legend_of_a_pass_calls_no_op_matched():
    pair = TraceScenes(viz.trace_xla(lambda x: jnp.sin(x) + 1, np.ones(3, "f"))).comparison(0)
    key = markup(legend([pair.before.scene])[0])
    assert ">in this change<" in key and ">matched<" not in key
