import re

import pytest

import hlo_viz as viz
from tests.support.pictures import Drawn


@pytest.mark.parametrize("branches", [1, 2, 12])
def test_each_branch_but_the_last_gets_an_if(branches):
    lab = viz.CaseLab()
    lab.branches = branches
    assert sum(op.name == "scf.if" for op in lab.trace.result.walk()) == branches - 1
    assert viz.check(lab.trace).ok


def test_the_result_tells_which_branch_ran():
    drawn = Drawn(viz.CaseLab(12, step=10))
    assert len({re.findall(r"gives (\S+)", drawn.text(index=index))[1] for index in range(12)}) == 12


@pytest.mark.parametrize(("branches", "step"), [(1, 0), (4, 1), (7, 5), (9, 3), (12, 0), (12, 6), (12, 10)])
def test_every_branch_is_legible(branches, step):
    drawn = Drawn(viz.CaseLab(branches, step=step))
    for time, index in ((0, -2), (1, 0), (1, branches + 1)):
        drawn.assert_legible(time, index=index)
    assert "…" not in drawn.text()


@pytest.mark.parametrize("branches", [0, 13, "4", 2.5])
def test_a_bad_number_of_branches_raises(branches):
    with pytest.raises(viz.HloVizError, match="branches"):
        viz.CaseLab(branches)


def test_a_bad_number_later_keeps_the_last_trace():
    lab = viz.CaseLab(3)
    lab.branches = 13
    assert (len(lab.trace), lab._problem) == (2, "branches goes from 1 to 12, but is 13")
