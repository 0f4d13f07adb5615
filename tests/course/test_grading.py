import inspect
import re

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.course import grade
from hlo_viz.course.exercises import EXERCISES

NONSENSE = [None, "", "<b>", 7, -1, 2.5, [], [0], [-1, 0], [10**30] * 6, ["a", "b"], {}, lambda *_: "text"]


@pytest.mark.parametrize("name", EXERCISES)
def test_an_answer_of_any_kind_gets_feedback(name):
    count = len(inspect.signature(EXERCISES[name].judge).parameters)
    for nonsense in NONSENSE:
        assert grade(name, *[nonsense] * count).status == "wrong", nonsense


@pytest.mark.parametrize(
    ("name", "work"),
    [
        ("fft_plan", (0, [0, 0, 0], [0, 0, 0])),
        ("fft_plan", (-6, [40, 10], [-1, 6, 1])),
        ("fft_plan", (10**12, [40, 10, 1], [24, 6, 1])),
        ("fft_scale", (float("nan"), 60)),
        ("fft_scale", (0.1, -1)),
        ("fft_scale", (0.1, 10**30)),
        ("expose_fft", ("IRFFT", 0, "f64")),
        ("expose_fft", ("IFFT", 10**9, "f64")),
        ("expose_unroll", ([8], [0])),
        ("expose_unroll", ([8], [8])),
        ("expose_einsum", (",->",)),
        ("write_ir", (str(viz.example("case")),)),
        ("write_ir", (str(viz.example("sort")),)),
        ("write_ir", ("func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) { return }",)),
        ("sort_by_size", (str(viz.example("map")),)),
        ("map_body", (str(viz.example("map_broadcast")),)),
    ],
)
def test_an_answer_far_off_the_mark_gets_feedback(name, work):
    assert grade(name, *work).status == "wrong"


def test_an_unknown_exercise_or_a_missing_part_is_an_error():
    with pytest.raises(viz.HloVizError, match=r"no exercise 'nope'.*read_ir"):
        grade("nope", 1)
    with pytest.raises(viz.HloVizError, match=r"takes factor, count.*'count'"):
        grade("fft_scale", factor=1)


def test_one_blank_part_leaves_it_unsolved():
    assert grade("fft_plan", 6, [40, ..., 1], [24, 6, 1]).status == "unsolved"


def test_a_blank_in_an_array_leaves_it_unsolved():
    assert grade("best_tile", np.array([..., 5])).status == "unsolved"


def function_named(name, size=3):
    return f"""func.func @{name}(%a: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<{size}xf32> {{
      %all = stablehlo.iota dim = 0 : tensor<{size}xf32>
      return %all : tensor<{size}xf32>
    }}"""


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (function_named("f") + function_named("g"), "no @main: the functions are f, g"),
        (function_named("main") + "\n// -----\n" + function_named("main"), "Keep only one"),
        (function_named("main", 10**10), "use smaller tensors"),
    ],
)
def test_advice_is_on_the_answer_and_names_no_option(text, advice):
    evidence = grade("write_ir", text).evidence
    assert advice in evidence and not re.search(r"\w=|--\w", evidence), evidence


def test_a_wrong_plan_is_told_in_a_few_lines_that_blame_only_the_wrong_number():
    feedback = grade("fft_plan", 6, [40, 10, 1], [20, 5, 1])
    assert feedback.message.startswith("out_strides is wrong") and feedback.message.count("wrong") == 1
    assert len(feedback.evidence.splitlines()) <= 5


@pytest.mark.parametrize("special", ["0x7FC00000", "0x7F800000"], ids=["nan", "inf"])
def test_nan_and_infinity_equal_themselves_and_hide_no_other_difference(special):
    program = viz.parse(f"""func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {{
      %c = stablehlo.constant dense<[{special}, 1.0]> : tensor<2xf32>
      return %c : tensor<2xf32>
    }}""")
    first = viz.run(program, [0, 0])[0][0]
    assert grade("read_ir", program, lambda a: [first, 1])
    assert "index [1]" in grade("read_ir", program, lambda a: [first, 2]).message
    assert "index [0]" in grade("read_ir", program, lambda a: [0, 1]).message


def test_a_number_in_a_string_is_no_number():
    assert "not a number" in grade("count_comparisons", lambda rows, n: str(rows * n * (n - 1) * 2)).message


def test_dots_in_a_comment_are_no_blank():
    assert grade("write_ir", "// to be continued ...\nnonsense").status == "wrong"


def test_a_function_that_writes_to_its_arguments_does_not_change_the_counterexample():
    def zeroing(a, b):
        a[:] = 0
        return a

    program = viz.example("map")
    assert grade("read_ir", program, zeroing) == grade("read_ir", program, lambda a, b: a * 0 + 0.0)


def test_the_students_text_stays_text():
    page = grade("write_ir", "<img src=x>")._repr_html_()
    assert "&lt;img src=x&gt;" in page and "<img" not in page
