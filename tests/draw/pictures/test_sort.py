import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.draw.pictures.sort.bars import HEIGHT, TOP
from hlo_viz.views import checks
from tests.support.pictures import Drawn


@pytest.fixture
def no_made_up_inputs(monkeypatch):
    """Looking for them is slow on a large program."""
    monkeypatch.setattr(checks, "UNASKED_SECONDS", 0.05)


def bars(drawn, time=1, lane=0):
    """A lane's bars from left to right, each as its labels and its height."""
    lanes = [group for group in drawn.tree(time) if group.find("g/g/title") is not None]
    placed = sorted(lanes[lane].findall("g"), key=lambda bar: float(bar.get("transform")[10:].split()[0]))
    return [(bar.findtext("g/title").split(", "), float(bar.find("g/rect").get("height"))) for bar in placed]


def keys(drawn, time=1, lane=0):
    return [labels[0] for labels, _ in bars(drawn, time, lane)]


def cards(drawn, comparison):
    """The two questions and their answers, and the outcome."""
    words = [word.text for word in drawn.words(comparison + 0.99) if word.baseline > TOP + HEIGHT]
    return [*words[1:3], *words[4:6], words[8]]


def sort_of(array, axis=-1):
    return Drawn(viz.from_jax(lambda x: lax.sort(x, axis), array), array)


def step_of(module):
    return next(step.index for step in viz.trace(module) if step.pattern == "sort_to_loops")


@pytest.mark.parametrize("seed", range(3))
def test_the_swaps_are_the_inversions_and_give_the_stable_order(seed):
    numbers = np.random.default_rng(seed).integers(-2, 3, 6).astype("i4")
    drawn = Drawn(viz.example("sort_pairs"), numbers, np.arange(6, dtype="f4"))
    inversions = sum(numbers[a] > numbers[b] for b in range(6) for a in range(b))
    assert [int(labels[1]) for labels, _ in bars(drawn, drawn.end)] == list(
        np.argsort(numbers, kind="stable")
    )
    assert f"Comparison 30 of 30, {inversions} swaps" in drawn.text(drawn.end)
    assert drawn.text(8.5).startswith("%sweep =  |  < 6 | 1 | %j =  |  < 5 | 2")
    assert "equal keys have kept their order" in drawn.picture.beats[-1]["caption"]
    assert drawn.picture.notes == []


def test_both_answers_of_the_comparator_tell_a_tie_from_an_order():
    drawn = Drawn(viz.example("sort_pairs"), [2, 2, 1, 3, 4, 5], [0.5, 1.5, 2.5, 3.5, 4.5, 5.5])
    assert [cards(drawn, number) for number in (1, 2, 3)] == [
        ["cmp(2, 2)", "false", "cmp(2, 2)", "false", "keep"],
        ["cmp(2, 1)", "false", "cmp(1, 2)", "true", "⇄ swap"],
        ["cmp(2, 3)", "true", "cmp(3, 2)", "false", "keep"],
    ]
    assert "a tie" in drawn.picture.beats[0]["caption"]
    assert "1st | 2 | 0.5 | 2nd | 2 | 1.5" in drawn.text()


def test_each_answer_lights_its_own_copy_of_the_comparator():
    drawn = Drawn(viz.example("sort"))
    for part, time in (("ab", 1.25), ("ba", 1.4)):
        extract, compare = map(drawn.step.graph_after.op, drawn.picture.lit_at(time, {}))
        assert (compare.name, extract.result.name) == ("stablehlo.compare", f"cmp_{part}")
        assert extract.operands == compare.results


@pytest.mark.parametrize("values", ["100.25 100.21 100.24", "3000000001 3000000000", "1.00000001 1 0.5"])
def test_different_keys_look_different(values):
    drawn, (a, b, *_) = Drawn(viz.SortLab(values=values)), values.split()
    assert (keys(drawn), cards(drawn, 1)[0]) == (values.split(), f"cmp({a}, {b})")


def test_keys_too_long_for_the_cards_are_in_the_caption():
    drawn = Drawn(viz.SortLab(values=[2**60 + 1, 2**60]))
    assert drawn.picture.beats[0]["caption"].startswith(f"a = {2**60 + 1}, b = {2**60}: b must come")
    assert bars(drawn)[0][1] > bars(drawn)[1][1]


def test_a_nan_that_leaves_the_keys_unsorted_is_explained():
    drawn = Drawn(viz.SortLab(values="3 nan 1 2"))
    assert keys(drawn, drawn.end) == ["3", "nan", "1", "2"]
    assert "no key gets past one" in drawn.picture.notes[0]
    assert not any("tie" in beat["caption"] for beat in drawn.picture.beats)
    total = sort_of(np.float32([3, np.nan, 1, 2]))
    assert (keys(total, total.end), total.picture.notes) == (["1", "2", "3", "nan"], [])


def test_a_lexsort_is_asked_about_all_its_keys():
    drawn = Drawn(viz.from_jax(lambda x, y: jnp.lexsort((x, y)), np.int32([3, 1, 2]), np.int32([1, 1, 0])))
    assert cards(drawn, 1) == ["cmp((1, 3), (1, 1))", "false", "cmp((1, 1), (1, 3))", "true", "⇄ swap"]
    assert "1st" not in drawn.text()


@pytest.mark.parametrize("count", [3, 20])
def test_long_values_all_have_labels(count):
    drawn = Drawn(viz.SortLab(values=-1e-7 - np.arange(count) * 1e-19))
    assert len({word.text for word in drawn.words()} & {*keys(drawn)}) == count
    drawn.assert_legible()
    drawn.assert_legible(drawn.end)


@pytest.mark.parametrize(("shape", "operands"), [((2, 1, 1, 1, 1, 3), 1), ((3, 3), 6), ((3,), 14)])
def test_many_loops_or_keys_are_legible(shape, operands, no_made_up_inputs):
    arrays = np.random.default_rng(0).normal(size=(operands, *shape)).astype("c8")
    drawn = Drawn(viz.from_jax(lambda *xs: lax.sort(xs, num_keys=operands), *arrays))
    drawn.assert_legible(2)
    assert any("operands" in note for note in drawn.picture.notes) == (operands == 14)


@pytest.mark.parametrize("axis", [0, 1])
def test_each_lane_of_a_matrix_is_sorted_by_its_own_swaps(axis):
    matrix = np.random.default_rng(0).permutation(15).reshape(3, 5).astype("i4")
    drawn = sort_of(matrix, axis)
    for number, lane in enumerate(np.moveaxis(matrix, axis, -1)[:3]):
        assert keys(drawn, drawn.end, number) == list(map(str, sorted(lane)))
    assert ["[:, 1]", "[1, :]"][axis] in drawn.text()
    assert ("Drawn: 3 of 5 lanes." in drawn.picture.notes) == (axis == 0)
    drawn.assert_legible()


@pytest.mark.parametrize("row", [[1, 2, 4], [-3, 0, 3], [-np.inf, 0, np.inf], [1, 2, 1e38], [0, 1, np.nan]])
def test_a_larger_key_has_a_visibly_taller_bar(row):
    assert min(np.diff([0, *(height for _, height in bars(sort_of(np.float32(row))))])) > 24


def test_a_long_sort_shows_its_start_and_says_so(no_made_up_inputs):
    drawn = sort_of(np.arange(100_000, dtype="i4")[::-1])
    assert keys(drawn, drawn.end) == [str(99_999 - place) for place in (*range(1, 48), 0)]
    notes = ["Drawn: 48 of 100,000 elements.", "This plays 47 of the 9,999,900,000 comparisons."]
    assert (drawn.picture.notes, len(drawn.picture.beats)) == (notes, 47)
    drawn.assert_legible(drawn.end)


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 3)])
def test_too_few_elements_make_no_comparison(shape):
    drawn = sort_of(np.ones(shape, "i4"))
    assert not drawn.picture.beats and "no two neighbours" in drawn.text()
    drawn.assert_legible()


def test_a_sort_that_runs_again_shows_its_first_run():
    module = viz.from_jax(lambda x: lax.fori_loop(0, 3, lambda _, y: -lax.sort(y), x), np.int32([3, 1, 2]))
    drawn = Drawn(module, step=step_of(module))
    assert "6 of 6" in drawn.text(drawn.end) and keys(drawn, drawn.end) == ["1", "2", "3"]


def test_a_sort_in_a_branch_is_run_on_an_input_that_reaches_it():
    module = viz.from_jax(lambda i, x: lax.switch(i, [jnp.sin, jnp.cos, jnp.sort], x), 0, jnp.ones(3))
    drawn = Drawn(module, step=step_of(module))
    assert "1 of 6" in drawn.text(2) and drawn.picture.notes[-1].startswith("The input is made up")
    with pytest.raises(viz.HloVizError, match="does not reach this op"):
        Drawn(module, 0, [1, 2, 3], step=step_of(module))


def test_another_input_can_be_chosen():
    first, second = (Drawn(viz.example("sort"), input=number) for number in (0, 1))
    assert second.input == 1 and keys(first) != keys(second)


def test_the_two_largest_integers_are_told_apart():
    drawn = Drawn(viz.SortLab(values=[2**63 - 1, 2**63 - 2]))
    assert "swap" in drawn.picture.beats[0]["caption"] and "1st" not in drawn.text()
    assert str(2**63 - 1) in drawn.text() and str(2**63 - 2) in drawn.text()
