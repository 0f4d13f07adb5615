import re

import jax.numpy as jnp
import pytest

import hlo_viz as viz
from hlo_viz.draw.graph.svg import scene_markup
from hlo_viz.draw.marks.elements import markup
from hlo_viz.draw.morph.keyframes import plan
from hlo_viz.draw.select.fitting import Room
from hlo_viz.draw.trace_scenes import TraceScenes


def rows_of(example, index):
    trace = viz.trace(viz.example(example))
    morph = plan(TraceScenes(trace).comparison(index))
    tracks = {track.key: track.rows for track in morph.tracks}
    return trace[index], morph, lambda op: tracks[f"o{op.id}"]


def centre(row):
    _, x, y, width, height, scale, _ = row
    return pytest.approx((x + width * scale / 2, y + height * scale / 2))


def test_a_replaced_op_waits_behind_its_successor_where_the_page_ends():
    comparison = TraceScenes(viz.trace(viz.example("unroll"))).comparison(0)
    bounds, root = comparison.after.scene.bounds, f"o{comparison.step.edit.root.id}"

    def reach(*right):
        (track,) = (track for track in plan(comparison, *right).tracks if track.key == root)
        return max(x + width for opacity, x, _, width, *_ in track.rows[1:] if opacity)

    edge = reach() - 1
    assert bounds.x < reach(edge) < edge


def test_stages_appear_in_order_under_their_captions():
    step, morph, rows = rows_of("unroll", 0)
    assert morph.captions[:3] == [stage.caption for stage in step.edit.stages]
    for slot, stage in enumerate(("fork", "clone", "join")):
        for op in step.stages[stage]:
            assert [row[0] for row in rows(op)] == [0] * (slot + 1) + [1] * (4 - slot)


def test_a_clone_grows_out_of_the_op_that_it_copies():
    step, _, rows = rows_of("unroll", 0)
    for clone in step.stages["clone"]:
        assert centre(rows(clone)[1]) == centre(rows(step.matched[0])[1]).expected


def test_the_erased_op_folds_into_its_replacement():
    step, _, rows = rows_of("einsum", 0)
    assert centre(rows(step.erased[0])[-1]) == centre(rows(step.created[-1])[-1]).expected


def test_a_cancelled_fork_folds_into_the_join():
    step, _, rows = rows_of("unroll", 2)
    fork, join = step.matched
    assert centre(rows(fork)[-1]) == centre(rows(join)[-1]).expected


def test_a_moved_region_travels_as_a_whole():
    step, _, rows = rows_of("case", 0)
    first, second = step.matched[0].regions[2].block.ops
    gaps = [(b[1] - a[1], b[2] - a[2]) for a, b in zip(rows(first), rows(second), strict=True)]
    assert gaps == [pytest.approx(gaps[0])] * len(gaps)
    assert rows(first)[0][1:3] != rows(first)[-1][1:3]


def test_the_wires_of_many_tiles_move_as_a_few_paths():
    module = viz.parse("""func.func @main(%a: vector<8x8xf32>) -> vector<8x8xf32> {
      %b = math.absf %a : vector<8x8xf32>
      return %b : vector<8x8xf32> }""")
    trace = viz.trace(module, viz.passes.unroll_vectors(tile=(2, 2)))
    comparison = TraceScenes(trace).comparison(0, room=Room(9000, 9000))
    wires = [mark for mark in plan(comparison).marks() if mark.attributes["class"].startswith("wire")]
    assert len(wires) < 10 and len(comparison.after.scene.wires) > 32

    def routes(drawn):
        paths = re.findall(r'class="line" d="([^"]*)"', drawn)
        return sorted(
            (*route.split("C")[0].split(), *route.split()[-2:]) for d in paths for route in d.split("M")[1:]
        )

    for time, view in enumerate((comparison.before, comparison.after)):
        assert routes(markup(wires, time)) == routes(scene_markup(view.scene))


def test_ops_fly_into_the_shut_fusion_that_takes_them():
    trace = viz.trace_xla(lambda x: jnp.tanh(jnp.exp(-x) + 1), jnp.ones(4))
    (step,) = (step for step in trace if step.title == "fusion")
    comparison = TraceScenes(trace).comparison(step.index, room=Room(1000, 300))
    rows = {track.key: track.rows for track in plan(comparison).tracks}
    (fusion,) = (box for box in comparison.after.scene.boxes.values() if "created" in box.marks)
    moved = [box for box in comparison.before.scene.boxes.values() if "matched" in box.marks]
    assert not fusion.is_container and len(moved) > 1
    for box in moved:
        assert centre(rows[box.key][-1]) == fusion.rect.centre


def test_no_wire_leads_into_an_op_that_waits_behind_its_successor():
    step = viz.trace(viz.example("unroll"))[0]
    comparison, root = TraceScenes(step.trace).comparison(0), f"o{step.edit.root.id}"
    into_root = [key for key, wire in comparison.before.scene.wires.items() if wire.edge.target == root]

    def opacities_before_the_end(*right):
        rows = {track.key: track.rows for track in plan(comparison, *right).tracks}
        return {rows[key][-2][0] > 0 for key in into_root}

    assert opacities_before_the_end() == {True}
    assert opacities_before_the_end(0) == {False}
