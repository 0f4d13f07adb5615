import inspect

import pytest

import hlo_viz as viz
from hlo_viz.course import grade
from hlo_viz.course.exercises import EXERCISES

NONSENSE = [None, "", "<b>", 7, -1, 2.5, [], [0], [-1, 0], [10**30] * 6, ["a", "b"], {}, lambda *_: "text"]


@pytest.mark.parametrize("name", EXERCISES)
def test_an_answer_of_any_kind_gets_feedback(name):
    count = len(inspect.signature(EXERCISES[name][0]).parameters)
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
