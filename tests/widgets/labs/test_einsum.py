import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.pictures.einsum.flow import Flow
from tests.support.pictures import Drawn


@pytest.mark.parametrize(
    ("equation", "sizes", "lhs", "rhs"),
    [
        ("bij,bjk->kbi", {"b": 2, "i": 3, "j": 4, "k": 5}, (2, 3, 4), (2, 4, 5)),
        ("ij, jk", "j = 7, z=9", (2, 7), (7, 2)),
        ("...i,...j->j...", {"...": (3, 4), "j": 5}, (3, 4, 2), (3, 4, 5)),
        ("i,i->", {"i": 0}, (0,), (0,)),
        ("ij,->ji", {"j": 3}, (2, 3), ()),
        (",->", {}, (), ()),
    ],
)
def test_the_lab_lowers_the_equation_at_its_sizes(equation, sizes, lhs, rhs):
    lab = viz.EinsumLab(equation=equation, sizes=sizes)
    arrays = [np.random.default_rng(0).integers(9, size=shape).astype("f4") for shape in (lhs, rhs)]
    np.testing.assert_array_equal(viz.run(lab.trace.result, *arrays)[0], np.einsum(equation, *arrays))
    assert Flow(lab.trace[0]).problems == []
    Drawn(lab).assert_legible()


def test_each_keystroke_gives_a_trace_or_a_reason():
    lab, equation, reasons = viz.EinsumLab(), "...ij,jk->k...", {}
    for end in range(len(equation) + 1):
        last = lab.trace
        lab.equation = equation[:end]
        assert (lab.trace is last) == bool(lab._problem)
        reasons[equation[:end]] = lab._problem
    assert "there is no ','" in reasons["...ij"]
    assert "'-' at position 9" in reasons["...ij,jk-"]
    assert reasons[equation] == ""


def test_sizes_are_a_dict_in_python_and_text_in_the_browser():
    lab = viz.EinsumLab(equation="i,j->ij")
    lab.set_state({"sizes": "i=6,j=7"})
    assert (lab.sizes, lab.trace[0].matched[0].result.type.dims) == ({"i": 6, "j": 7}, (6, 7))
    lab.sizes = {"j": 3}
    assert (lab.get_state()["sizes"], lab.trace[0].matched[0].result.type.dims) == ("j=3", (2, 3))


def test_the_buggy_pass_is_caught():
    lab = viz.EinsumLab(equation="ij,ji->", sizes={"i": 3, "j": 3})
    assert lab._server.checks.verdict(0)["status"] == "same"
    lab.buggy = True
    assert lab._server.checks.verdict(0)["status"] == "different"


@pytest.mark.parametrize(
    ("traits", "reason"),
    [
        ({"equation": "ii,j->"}, "'i' is repeated"),
        ({"equation": 'i,j"'}, "unexpected character"),
        ({"equation": "ij->ji"}, "one operand .* write 'ij,->ji'"),
        ({"equation": 3}, "equation"),
        ({"equation": "abcdefghi,jklmnopq->", "sizes": {}}, "up to 16 dimensions"),
        ({"sizes": {"i": -1}}, "not 'i=-1'"),
        ({"sizes": "i=2 i=3"}, "two sizes"),
        ({"sizes": [2, 3]}, "a dict"),
        ({"sizes": {"i": 10**8}}, "the lab takes up to"),
    ],
)
def test_a_bad_argument_is_refused(traits, reason):
    with pytest.raises(viz.HloVizError, match=reason):
        viz.EinsumLab(**traits)
