import numpy as np
import pytest

import hlo_viz as viz
from tests.draw.pictures.test_sort import keys
from tests.support.pictures import Drawn


def bars(lab):
    return keys(Drawn(lab))


def test_traits_set_from_python_change_the_program_and_its_input():
    lab = viz.SortLab()
    assert (lab.mode, lab.values) == ("picture", [5, 2, 7, 2, 8, 1, 4])
    lab.values, lab.descending = np.array([0.5, -1, 2]), True
    assert (bars(lab), lab.get_state()["values"]) == (["0.5", "-1", "2"], "0.5 -1.0 2.0")
    assert viz.run(lab.trace.result, lab.values)[0].tolist() == [2, 0.5, -1]


def test_what_is_typed_becomes_a_list_and_stays_as_typed():
    lab = viz.SortLab()
    lab.set_state({"values": "3,  -1, "})
    assert (lab.values, bars(lab), lab.get_state()["values"]) == ([3, -1], ["3", "-1"], "3,  -1, ")


def test_a_half_typed_number_shows_its_reason_and_keeps_the_last_sort():
    lab = viz.SortLab(values=[2, 1])
    lab.set_state({"values": "2 1 -"})
    assert (lab._problem, bars(lab)) == ("value 3 is '-', which is not a number", ["2", "1"])
    lab.set_state({"values": "2 1 -4"})
    assert (lab._problem, bars(lab)) == ("", ["2", "1", "-4"])


@pytest.mark.parametrize("values", [[7], range(32), [2**31, 1], [2**63, 1], [float("nan"), 1], "[1, 2]"])
def test_extreme_values_are_drawn(values):
    lab = viz.SortLab(values=values)
    drawn = Drawn(lab)
    assert len(keys(drawn)) == len(lab.values)
    assert not any("This plays" in note for note in drawn.picture.notes)
    drawn.assert_legible()


@pytest.mark.parametrize(
    ("traits", "reason"),
    [
        ({"values": []}, "1 to 32 numbers"),
        ({"values": range(33)}, "not 33"),
        ({"values": 5}, "a list of numbers, not 5"),
        ({"values": [1, None]}, "value 2 is 'None'"),
        ({"values": [[1, 2], [3, 4]]}, "not a number"),
        ({"descending": "yes"}, "descending"),
    ],
)
def test_a_bad_argument_is_refused(traits, reason):
    with pytest.raises(viz.HloVizError, match=reason):
        viz.SortLab(**traits)


def test_the_largest_integers_stay_apart():
    lab = viz.SortLab(values=[2**63 - 1, 2**63 - 2, -(2**63)])
    assert viz.run(lab.trace.result, lab.values)[0].tolist() == [-(2**63), 2**63 - 2, 2**63 - 1]
