import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from tests.support.picture_data import picture_of

import hlo_viz as viz


def replayed(data, lane=0):
    """A lane's bars, by their first places, once all its swaps are made."""
    order = list(range(len(data["lanes"][lane]["bars"])))
    for comparison in data["comparisons"]:
        if comparison["lane"] == lane and comparison["swap"]:
            j = comparison["indices"][-1]
            order[j : j + 2] = order[j + 1], order[j]
    return order


def sort_of(array, axis=-1):
    return picture_of(viz.from_jax(lambda x: lax.sort(x, axis), array), array)


@pytest.mark.parametrize("seed", range(4))
def test_the_swaps_are_the_inversions_and_give_the_stable_order(seed):
    keys = np.random.default_rng(seed).integers(-2, 3, 6).astype("i4")
    data = picture_of(viz.example("sort"), keys)
    inversions = sum(keys[a] > keys[b] for b in range(6) for a in range(b))
    assert replayed(data) == np.argsort(keys, kind="stable").tolist()
    assert sum(comparison["swap"] for comparison in data["comparisons"]) == inversions
    assert [c["indices"] for c in data["comparisons"]] == [[sweep, j] for sweep in range(6) for j in range(5)]
    assert (data["isComplete"], data["notice"]) == (True, "")


def test_both_answers_of_the_comparator_tell_a_tie_from_an_order():
    data = picture_of(viz.example("sort_pairs"), [2, 2, 1, 3, 4, 5], [0.5, 1.5, 2.5, 3.5, 4.5, 5.5])
    answers = [(c["ab"], c["ba"], c["swap"]) for c in data["comparisons"][:3]]
    assert answers == [(False, False, False), (False, True, True), (True, False, False)]
    assert [(bar["labels"], bar["twin"]) for bar in data["lanes"][0]["bars"][:3]] == [
        (["2", "0.5"], 1),
        (["2", "1.5"], 2),
        (["1", "2.5"], 0),
    ]


def test_each_answer_is_tied_to_its_own_copy_of_the_comparator():
    graph = viz.trace(viz.example("sort"))[0].graph_after
    ops = picture_of(viz.example("sort"))["ops"]
    for part in ("ab", "ba"):
        compare, extract = map(graph.op, ops[part])
        assert (compare.name, extract.result.name) == ("stablehlo.compare", f"cmp_{part}")


@pytest.mark.parametrize("axis", [0, 1])
def test_each_lane_of_a_matrix_is_sorted_by_its_own_swaps(axis):
    matrix = np.random.default_rng(0).permutation(15).reshape(3, 5).astype("i4")
    data = sort_of(matrix, axis)
    for number, lane in enumerate(np.moveaxis(matrix, axis, -1)[:3]):
        assert replayed(data, number) == np.argsort(lane).tolist()
    assert data["lanes"][1]["label"] == ["[:, 1]", "[1, :]"][axis]
    assert ("3 of 5 lanes" in data["notice"]) == (axis == 0)


@pytest.mark.parametrize("keys", [[1, 2, 4], [-3, 0, 3], [-np.inf, 0, np.inf], [1, 2, 1e38], [0, 1, np.nan]])
def test_a_larger_key_has_a_visibly_taller_bar(keys):
    heights = [bar["height"] for bar in sort_of(np.array(keys, "f4"))["lanes"][0]["bars"]]
    assert heights[0] > 0.1 and heights[-1] == 1 and min(np.diff(heights)) > 0.1


def test_a_long_sort_shows_its_start_and_says_so():
    data = sort_of(np.arange(100_000, dtype="i4")[::-1])
    assert replayed(data) == [*range(1, 48), 0]
    assert not data["isComplete"]
    assert "48 of 100,000 elements" in data["notice"] and "47 of the 9,999,900,000" in data["notice"]


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 3)])
def test_too_few_elements_make_no_comparison(shape):
    data = sort_of(np.ones(shape, "i4"))
    assert (data["comparisons"], data["isComplete"]) == ([], True)


def test_a_sort_that_runs_again_shows_its_first_run():
    keys = np.array([3, 1, 2], "i4")
    module = viz.from_jax(lambda x: lax.fori_loop(0, 3, lambda _, y: -lax.sort(y), x), keys)
    step = next(step.index for step in viz.trace(module) if step.pattern == "sort_to_loops")
    data = picture_of(module, keys, step=step)
    assert (len(data["comparisons"]), replayed(data)) == (6, [1, 2, 0])


def test_a_sort_in_a_branch_is_run_on_an_input_that_reaches_it():
    module = viz.from_jax(lambda i, x: lax.switch(i, [jnp.sin, jnp.cos, jnp.sort], x), 0, jnp.ones(3))
    step = next(step.index for step in viz.trace(module) if step.pattern == "sort_to_loops")
    assert len(picture_of(module, step=step)["comparisons"]) == 6
    with pytest.raises(viz.HloVizError, match="No input reaches this op"):
        picture_of(module, 0, [1, 2, 3], step=step)


def test_another_input_can_be_chosen():
    first, second = (picture_of(viz.example("sort"), input=number) for number in (0, 1))
    assert second["inputs"]["chosen"] == 1 and first["lanes"] != second["lanes"]
    with pytest.raises(viz.HloVizError, match="no input 99"):
        picture_of(viz.example("sort"), input=99)
