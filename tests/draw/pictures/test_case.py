import json

import jax.numpy as jnp
import numpy as np
import pytest
from hlo_viz.widgets.narrator import Narrator
from jax import lax

import hlo_viz as viz


def pictures(module, *arrays):
    narrator = Narrator(viz.trace(module), arrays)
    peels = [step for step in narrator.trace if step.pattern == "peel_case"]
    return json.loads(json.dumps([narrator.picture(step.index) for step in peels], allow_nan=False))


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
    for peeled, picture in enumerate(made):
        assert [run["index"] for run in picture["runs"]] == list(range(-2, count + 2))
        assert (picture["after"]["case"] is None) == (picture is made[-1])
        for run in picture["runs"]:
            taken = run["index"] if 0 <= run["index"] < count else count - 1
            for side, tests in (("before", peeled), ("after", min(peeled + 1, count - 1))):
                assert picture[side]["tests"] == tests
                assert run[side] == {
                    "branch": taken,
                    "comparisons": min(taken + 1, tests),
                    "matched": taken < tests,
                    "result": str(100 * taken),
                }


def test_a_switch_from_jax_runs_its_calls_on_the_given_arrays():
    functions = [jnp.negative, jnp.sort, lambda x: x * 2 + 1]
    x = np.float32([3, 1, 2])
    picture = pictures(viz.from_jax(lambda i, x: lax.switch(i, functions, x), 0, x), np.int32(0), x)[-1]
    assert [branch["label"] for branch in picture["branches"]] == ["negate", "@sort", "multiply, add"]
    assert [run["after"]["result"] for run in picture["runs"][2:5]] == [
        "[-3, -1, -2]",
        "[1, 2, 3]",
        "[7, 3, 5]",
    ]
    assert picture["given"] == ["%x = [3, 1, 2]"]


def test_a_case_inside_a_branch_is_a_ladder_of_its_own():
    def nested(i, x):
        return lax.switch(i, [jnp.sin, jnp.cos, lambda x: lax.switch(i - 2, [jnp.exp] * 4, x)], x)

    made = pictures(viz.from_jax(nested, 0, 1.0))
    ladders = sorted((len(picture["branches"]), picture["after"]["tests"]) for picture in made)
    assert ladders == [(3, 1), (3, 2), (4, 1), (4, 2), (4, 3)]
    for picture in made:
        assert picture["runs"][0]["after"]["comparisons"] == picture["after"]["tests"]


def test_a_branch_sees_the_index_of_the_slider():
    (picture,) = pictures(case_of([*hundreds(1), "stablehlo.negate %i : tensor<i32>"]))
    assert [run["after"]["result"] for run in picture["runs"]] == ["2", "1", "0", "-1", "-2", "-3"]


@pytest.mark.parametrize("others", [0, 2])
def test_a_branch_that_cannot_run_is_entered_but_not_computed(others):
    foreign = "stablehlo.custom_call @foreign(%i) : (tensor<i32>) -> tensor<i32>"
    picture = pictures(case_of([foreign, *hundreds(others)]))[-1]
    paths = [run["after"] for run in picture["runs"][2:-2]]
    assert [(path["branch"], path["comparisons"]) for path in paths] == [
        (k, min(k + 1, others)) for k in range(others + 1)
    ]
    assert {path["result"] for path in paths} == {None}


def test_an_endless_branch_does_not_hold_up_the_picture():
    def endless(x):
        return lax.while_loop(lambda x: x == x, lambda x: x, x)

    (picture,) = pictures(viz.from_jax(lambda i: lax.switch(i, [endless, jnp.negative], i), 1), np.int32(1))
    assert [run["after"]["branch"] for run in picture["runs"]] == [1, 1, 0, 1, 1, 1]
    assert picture["runs"][0]["after"]["result"] is None


@pytest.mark.parametrize("first", [7, 2**31 - 3])
def test_a_case_from_numbers_its_branches_from_first(first):
    picture = pictures(case_of(hundreds(3), op="hlo_viz.case_from", attributes=f"{{first = {first}}}"))[-1]
    assert [test["number"] for test in picture["tests"]] == [first, first + 1]
    assert [run["after"]["branch"] - first for run in picture["runs"][:5]] == [2, 2, 0, 1, 2]


def test_the_ops_to_light_are_those_of_the_step():
    trace = viz.trace(viz.example("case"))
    picture, after = Narrator(trace).picture(1), trace[1].graph_after
    names = [[after.shell(id).short_name for id in test["ops"]] for test in picture["tests"]]
    assert names == [["constant", "compare", "extract", "if"]] * 2
    assert [after.shell(id).short_name for id in picture["branches"][1]["ops"] if id in after] == [
        "cosine",
        "yield",
    ]
