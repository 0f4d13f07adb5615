import re

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from tests.support.pictures import Drawn


def pictures(module, *arrays):
    trace = viz.trace(module)
    return [Drawn(trace, *arrays, step=step.index) for step in trace if step.pattern == "peel_case"]


def indices(drawn):
    choice = drawn.picture.choices["index"]
    return range(choice["low"], choice["high"] + 1)


def paths(drawn, index):
    """Comparisons, branch and result, before and after."""
    found = re.findall(r"(\d+) comparisons? \| branch (\d+)(?: gives ([^|]+))? \|", drawn.text(index=index))
    return [(int(comparisons), int(branch), result) for comparisons, branch, result in found]


def after(drawn):
    return [paths(drawn, index)[1] for index in indices(drawn)]


def case_of(bodies, dialect="stablehlo", op=None, attributes=""):
    regions = ", ".join(
        f'{{ %y = {body}\n "{dialect}.return"(%y) : (tensor<i32>) -> () }}' for body in bodies
    )
    return viz.parse(f"""func.func @main(%i: tensor<i32>, %x: tensor<i32>) -> tensor<i32> {{
      %r = "{op or f"{dialect}.case"}"(%i) ({regions}) {attributes} : (tensor<i32>) -> tensor<i32>
      return %r : tensor<i32>
    }}""")


def hundreds(count, dialect="stablehlo"):
    return [f"{dialect}.constant dense<{100 * k}> : tensor<i32>" for k in range(count)]


@pytest.mark.parametrize("dialect", ["stablehlo", "mhlo"])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_paths_and_comparisons_for_each_index(count, dialect):
    made = pictures(case_of(hundreds(count, dialect), dialect))
    assert len(made) == max(count - 1, 1)
    for peeled, drawn in enumerate(made):
        assert indices(drawn) == range(-2, count + 2)
        assert drawn.text().count("case") == (1 if drawn is made[-1] else 2)
        tests = (peeled, min(peeled + 1, count - 1))
        assert drawn.text().count("==") == sum(tests)
        for index in indices(drawn):
            taken = index if 0 <= index < count else count - 1
            assert paths(drawn, index) == [(min(taken + 1, n), taken, str(100 * taken)) for n in tests]
            strokes = [path.get("stroke") for path in drawn.tree(index=index).iter("path")]
            assert strokes.count("var(--hv-created)") == sum(taken < n for n in tests)
            assert strokes.count("var(--hv-erased)") == sum(min(taken, n) for n in tests)


def test_a_branch_moves_from_the_case_to_beside_its_test():
    drawn = Drawn(viz.example("case"), step=1)

    def baseline(text, time):
        return next(word.baseline for word in drawn.words(time) if word.text == text and word.left > 300)

    assert baseline("cosine", 0.25) - 10 > baseline("cosine", 0.39) > baseline("cosine", 1) + 10
    assert baseline("cosine", 1) == pytest.approx(baseline("== 1", 1), abs=1)


@pytest.mark.parametrize("dtype", [np.int32, np.int8, np.uint32])
def test_a_switch_from_jax_is_clamped_and_runs_its_calls_on_the_given_arrays(dtype):
    functions, x = [jnp.negative, jnp.sort, lambda x: x * 2 + 1], np.float32([3, 1, 2])
    drawn = pictures(viz.from_jax(lambda i, x: lax.switch(i, functions, x), dtype(0), x))[-1]
    assert all(label in drawn.text() for label in ("negate", "@sort", "multiply, add"))
    assert indices(drawn) == range(0 if dtype is np.uint32 else -2, 5)
    for index in indices(drawn):
        taken = min(max(index, 0), 2)
        assert paths(drawn, index)[1][1:] == (taken, ["[-3, -1, -2]", "[1, 2, 3]", "[7, 3, 5]"][taken])
        fate = "in range" if index == taken else f"clamped to {taken}"
        assert f"%i = {index} | {fate}" in drawn.text(index=index)
        drawn.assert_legible(index=index)
    assert "Run with %x = [3, 1, 2]." in drawn.picture.notes


def test_made_up_values_are_called_so():
    assert Drawn(viz.example("case")).picture.notes[-1].endswith("made up.")


def test_a_case_inside_a_branch_is_drawn_on_its_own():
    def nested(i, x):
        return lax.switch(i, [jnp.sin, jnp.cos, lambda x: lax.switch(i - 2, [jnp.exp] * 4, x)], x)

    made = pictures(viz.from_jax(nested, 0, 1.0))
    sizes = sorted((len(indices(drawn)) - 4, after(drawn)[-1][0]) for drawn in made)
    assert sizes == [(3, 1), (3, 2), (4, 1), (4, 2), (4, 3)]


def test_a_branch_sees_the_index_of_the_slider():
    (drawn,) = pictures(case_of([*hundreds(1), "stablehlo.negate %i : tensor<i32>"]))
    assert [result for _, _, result in after(drawn)] == ["2", "1", "0", "-1", "-2", "-3"]


@pytest.mark.parametrize("others", [0, 2])
def test_a_branch_that_cannot_run_is_entered_but_not_computed(others):
    foreign = "stablehlo.custom_call @foreign(%i) : (tensor<i32>) -> tensor<i32>"
    drawn = pictures(case_of([foreign, *hundreds(others)]))[-1]
    assert after(drawn)[2:-2] == [(min(k + 1, others), k, "") for k in range(others + 1)]
    assert "The branches are entered, not computed." in drawn.picture.notes
    assert (drawn.input is None) == ("the run" not in drawn.text())


def test_an_endless_branch_does_not_hold_up_the_picture():
    def endless(x):
        return lax.while_loop(lambda x: x == x, lambda x: x, x)

    (drawn,) = pictures(viz.from_jax(lambda i: lax.switch(i, [endless, jnp.negative], i), 1), np.int32(1))
    assert [path[1:] for path in after(drawn)] == [(0, "")] * 3 + [(1, "")] * 3


@pytest.mark.parametrize("first", [7, 2**31 - 3])
def test_a_case_from_numbers_its_branches_from_first(first):
    drawn = pictures(case_of(hundreds(3), op="hlo_viz.case_from", attributes=f"{{first = {first}}}"))[-1]
    assert f"== {first + 1}" in drawn.text()
    assert [branch - first for _, branch, _ in after(drawn)[:5]] == [2, 2, 0, 1, 2]
    drawn.assert_legible()


@pytest.mark.parametrize("step", [0, 9, 18])
def test_distant_branches_share_a_row(step):
    drawn = Drawn(case_of(hundreds(20)), step=step)
    drawn.assert_legible()
    assert "share a row" in drawn.picture.notes[-1]
    assert [branch for _, branch, _ in after(drawn)[2:-2]] == list(range(20))


def test_an_index_lights_the_ops_on_its_path():
    drawn = Drawn(viz.example("case"), step=1)
    graph, lit = drawn.step.graph_after, drawn.picture.lit_at(1, {"index": 1})
    assert sorted(graph.header(id).short_name for id in lit if id in graph) == sorted(
        [*["constant", "compare", "extract", "if"] * 2, "cosine", "yield"]
    )


@pytest.mark.parametrize(
    ("own", "start", "result"), [(0, 0, "103"), (1, 1, "6"), (-1, -1, "103"), (70, 4, "-3")]
)
def test_the_slider_starts_at_the_runs_index_and_says_when_it_has_left_it(own, start, result):
    def choose(i, x):
        return lax.switch(i, [lambda v: v + 100, lambda v: v * 2, jnp.negative], x)

    for drawn in pictures(viz.from_jax(choose, np.int32(own), np.float32(3))):
        assert drawn.picture.choices["index"]["value"] == start and drawn.input == 0
        assert f"gives {result} |" in drawn.text()
        assert ("as in the run" in drawn.text()) == (own == start)
        assert f"the run has {own}" in drawn.text(index=2)
        drawn.assert_legible(index=2)


def test_an_export_lights_the_path_through_a_folded_op(tmp_path):
    lab = viz.CaseLab()
    lab._shown = {"choices": {"index": 3}}
    (rest,) = lab.trace[0].roles["rest"]
    figure = viz.export(lab, tmp_path / "case.svg")[0].read_text()
    assert re.search(rf'<g class="[^"]*hv-lit"[^>]* data-(op|folded)="{rest.id}"', figure)
