import pytest

import hlo_viz as viz


@pytest.mark.parametrize("branches", [1, 2, 12])
def test_each_branch_but_the_last_gets_an_if(branches):
    lab = viz.CaseLab()
    lab.branches = branches
    assert sum(op.name == "scf.if" for op in lab.trace.result.walk()) == branches - 1
    assert viz.check(lab.trace).ok


def test_the_result_tells_which_branch_ran():
    lab = viz.CaseLab(12)
    results = {run["after"]["result"] for run in lab._server.picture(10)["runs"]}
    assert len(results) == 12


@pytest.mark.parametrize("branches", [0, 13, "4", 2.5])
def test_a_bad_number_of_branches_raises(branches):
    with pytest.raises(viz.HloVizError, match="branches"):
        viz.CaseLab(branches)


def test_a_bad_number_later_keeps_the_last_trace():
    lab = viz.CaseLab(3)
    lab.branches = 13
    assert (len(lab.trace), lab._problem) == (2, "branches goes from 1 to 12, but is 13")
