"""What must hold for the picture of any step."""

from itertools import combinations

import jax.numpy as jnp
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.draw.keyframes import plan
from hlo_viz.draw.scene import Box, line_size
from hlo_viz.draw.trace_scenes import TraceScenes
from tests.support.transformer import transformer_gradient


def loop_around_cond(x):
    return lax.while_loop(lambda y: y.sum() < 9, lambda y: lax.cond(y[0] > 0, jnp.exp, jnp.sort, y), x)


TRACES = {name: lambda name=name: viz.trace(viz.example(name)) for name in viz.examples()} | {
    "nested": lambda: viz.trace(viz.from_jax(loop_around_cond, jnp.ones(3))),
    "folded": lambda: viz.trace(transformer_gradient(2)),
    "real passes": lambda: viz.trace(transformer_gradient(1), viz.passes.mlir("inline,canonicalize,cse")),
}


@pytest.fixture(scope="module", params=TRACES)
def comparisons(request):
    board = TraceScenes(TRACES[request.param]())
    return [board.comparison(index) for index in range(len(board.trace))]


def scenes(comparisons):
    return [view.scene for each in comparisons for view in (each.before, each.after)]


def overlap(a, b):
    return min(a.x + a.width, b.x + b.width) - max(a.x, b.x), min(a.y + a.height, b.y + b.height) - max(
        a.y, b.y
    )


def test_boxes_are_inside_their_parents_and_clear_of_each_other(comparisons):
    for scene in scenes(comparisons):
        for box in scene.boxes.values():
            assert all(line_size(line)[0] <= box.rect.width for line in box.lines)
            if box.parent:
                assert overlap(box.rect, scene.boxes[box.parent].rect) == pytest.approx(box.rect[2:])
        for a, b in combinations(scene.boxes.values(), 2):
            assert a.parent != b.parent or min(overlap(a.rect, b.rect)) <= 0, (a.key, b.key)


def test_wires_run_from_the_bottom_of_a_box_to_the_top_of_another(comparisons):
    for scene in scenes(comparisons):
        for wire in scene.wires.values():
            source, target = scene.boxes[wire.edge.source].rect, scene.boxes[wire.edge.target].rect
            assert wire.points[0][1] == pytest.approx(source.y + source.height)
            assert wire.points[-1][1] == pytest.approx(target.y)
            assert target.x <= wire.points[-1][0] <= target.x + target.width


def test_marks_are_those_of_the_step(comparisons):
    for each in comparisons:
        for view, mark, ops in (
            (each.before, "erased", each.step.erased),
            (each.after, "created", each.step.created),
        ):
            marked = {box.target[1] for box in view.scene.boxes.values() if mark in box.marks}
            assert marked == {op.id for op in ops} & view.drawn


def test_folds_account_for_every_op_that_is_not_drawn(comparisons):
    for each in comparisons:
        for view, module in ((each.before, each.step.before), (each.after, each.step.after)):
            lines = [line for box in view.scene.boxes.values() for line in box.lines if line.style == "fold"]
            folded = sum(int(line.text.split()[0].replace(",", "")) for line in lines if " op" in line.text)
            assert len(view.drawn) + folded == sum(op is not module.op for op in module.walk())


def test_a_morph_starts_as_before_and_ends_as_after(comparisons):
    for each in comparisons:
        morph = plan(each)
        assert {len(track.rows) for track in morph.tracks} == {len(morph.captions) + 1}
        for frame, scene in ((0, each.before.scene), (-1, each.after.scene)):
            seen = [track for track in morph.tracks if track.rows[frame][0]]
            boxes = {track.key: track.rows[frame][:6] for track in seen if isinstance(track.item, Box)}
            assert boxes == {key: (1, *box.rect, 1) for key, box in scene.boxes.items()}
            assert len(seen) - len(boxes) == len(scene.wires)
