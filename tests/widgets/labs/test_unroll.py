import numpy as np
import pytest

import hlo_viz as viz
from tests.support.pictures import Drawn


def offsets(lab):
    return [op.ints("offsets") for op in lab.trace.result.walk() if op.short_name == "insert_strided_slice"]


def test_it_opens_on_the_picture_of_the_first_unroll():
    lab = viz.UnrollLab()
    assert (lab.mode, lab.trace[lab.step].pattern) == ("picture", "unroll")
    assert offsets(lab) == [(0, 0), (0, 3), (2, 0), (2, 3)]


@pytest.mark.parametrize("chain", [1, 2, 3, 4])
def test_each_link_of_the_chain_cancels_and_the_answer_is_numpy_s(chain):
    lab = viz.UnrollLab(chain=chain)
    assert [step.pattern for step in lab.trace].count("cancel_fork_of_join") == chain - 1
    a, b = np.random.default_rng(0).normal(size=(2, 4, 6)).astype(np.float32)
    expected = a - b
    for function in [np.abs, np.sqrt, np.ceil][: chain - 1]:
        expected = function(expected)
    np.testing.assert_allclose(viz.run(lab.trace.result, a, b)[0], expected, rtol=1e-6)


def test_traits_trace_again_by_way_of_a_pair_that_does_not_fit():
    lab = viz.UnrollLab()
    good = lab.trace
    lab.shape = 8
    assert lab.trace is good
    assert "more dimensions" in lab._problem
    lab.tile = np.array([4])
    assert (lab.shape, lab.tile, lab._problem, offsets(lab)) == ((8,), (4,), "", [(0,), (4,)])


def test_the_bug_takes_the_lab_to_a_step_that_shows_it():
    lab = viz.UnrollLab()
    lab.buggy = True
    assert lab.trace[lab.step].pattern == "fork_to_slices"
    assert viz.check(lab.trace).verdicts[lab.step].status == "different"
    lab.step = last = len(lab.trace) - 1
    lab.buggy = False
    lab.buggy = True
    assert lab.step == last


def test_it_says_where_the_bug_hides():
    lab = viz.UnrollLab((4, 4), (2, 2), buggy=True)
    assert "The bug hides" in Drawn(lab).picture.notes[0]


@pytest.mark.parametrize(
    ("traits", "reason"),
    [
        ({"shape": (4, 5)}, "5 is not a multiple of 3"),
        ({"shape": ()}, "shape takes sizes of 1 or more.*empty"),
        ({"tile": (0, 2)}, "tile takes sizes of 1 or more.*0x2"),
        ({"shape": "4x6"}, "'shape'.*whole numbers"),
        ({"tile": (1.5, 2)}, "'tile'.*whole numbers"),
        ({"tile": (4, 6)}, "nothing to unroll"),
        ({"shape": (64, 96)}, "1,024 tiles"),
        ({"shape": (10**30, 6)}, "past the lab's limit"),
        ({"chain": 0}, "chain goes from 1 to 4"),
        ({"buggy": "yes"}, "'buggy'"),
    ],
)
def test_bad_values_name_their_cause(traits, reason):
    with pytest.raises(viz.HloVizError, match=reason):
        viz.UnrollLab(**traits)
