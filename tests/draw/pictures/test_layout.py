import itertools
import json

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.pictures import layout
from tests.support.pictures import Drawn


def program(shape, order, copied=None):
    def spelt(order):
        return f"f32[{','.join(map(str, shape))}]{{{','.join(map(str, order[::-1]))}}}"

    lines = [f"x = {spelt(range(len(shape)))} parameter(0)", f"y = {spelt(order)} abs(x)"]
    if copied:
        lines.append(f"z = {spelt(copied)} copy(y)")
    return viz.parse("ENTRY e {\n" + "\n".join(lines) + "\n}")


def halves(drawn):
    """Of each half: the offset in each cell by its index, and the indices on the tape."""
    for half in drawn.tree().findall("g"):
        cells, tape = half.findall("g")
        offsets = {
            tuple(json.loads(g.find("title").text)): int(g.find("text").text) for g in cells.findall("g")
        }
        yield offsets, [tuple(map(int, g.find("text").text.split(","))) for g in tape.findall("g")]


ORDERS = list(itertools.permutations(range(3)))


@pytest.mark.parametrize(
    ("shape", "old", "new"),
    [
        ((3, 4), (0, 1), (1, 0)),
        ((1000, 3000), (1, 0), (0, 1)),
        ((2, 3, 2, 5, 2), (0, 1, 2, 3, 4), (0, 3, 4, 1, 2)),
        *(((2, 3, 4), old, new) for old, new in itertools.pairwise(ORDERS)),
    ],
)
def test_offsets_are_those_of_numpy_for_a_new_layout_and_for_a_copy(shape, old, new):
    for after in program(shape, new), program(shape, old, new):
        drawn = Drawn(viz.compare(program(shape, old), after))
        for (offsets, tape), order in zip(halves(drawn), (old, new), strict=True):
            in_memory = np.arange(np.prod(shape)).reshape([shape[axis] for axis in order])
            wanted = in_memory.transpose(np.argsort(order))
            assert offsets and offsets == {index: wanted[index] for index in offsets}
            assert tape and [wanted[index] for index in tape] == list(range(len(tape)))
        drawn.assert_legible()


def test_moving_an_axis_of_one_element_changes_nothing_in_memory():
    (step,) = viz.compare(program((1, 4), (0, 1)), program((1, 4), (1, 0)))
    assert not layout.suits(step)


def test_xlas_layout_assignment_has_it():
    trace = viz.trace_xla(lambda x: x.T, np.ones((4, 6), "f"))
    (step,) = (step for step in trace if step.title == "layout-assignment")
    text = Drawn(trace, step=step.index).text()
    assert text.index("axis 0, a column") < text.index("Copy") < text.index("axis 1, a row")
