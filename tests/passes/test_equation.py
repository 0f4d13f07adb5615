import random

import numpy as np
import pytest

from hlo_viz import HloVizError
from hlo_viz.passes.equation import Equation, analyze, parse_equation


def test_terms_are_split_and_spaces_ignored():
    assert parse_equation(" ...i j, jk ->k...") == Equation(("...", "i", "j"), ("j", "k"), ("k", "..."))
    assert parse_equation(",") == Equation((), (), None)


def test_roles_dimension_numbers_and_permutation():
    plan = analyze("sibj,jkb->kbi", (9, 2, 3, 4), (4, 5, 3))
    assert plan.roles == {"s": "summed", "i": "free", "b": "batch", "j": "contracting", "k": "free"}
    assert plan.summed_dims == ((0,), ())
    assert plan.paired_dims("batch") == ((1,), (2,))
    assert plan.paired_dims("contracting") == ((2,), (0,))
    assert (plan.dot_labels, plan.permutation) == (("b", "i", "k"), (2, 0, 1))
    assert plan.shape(plan.result) == (5, 3, 2)


def test_without_an_arrow_the_single_labels_are_sorted_capitals_first():
    assert analyze("bj...,jaZ", (2, 3, 7), (3, 4, 5)).result == ("…0", "Z", "a", "b")


def test_a_dynamic_size_is_learnt_from_wherever_it_is_static():
    assert analyze("ij,jk->ik", (None, None), (3, None), (2, None)).sizes == {"i": 2, "j": 3, "k": None}


@pytest.mark.parametrize(
    ("equation", "lhs", "rhs", "result", "words"),
    [
        ("ii,i->i", (2, 2), (2,), None, "'i' is repeated in the left operand"),
        ("i,jj->i", (2,), (2, 2), None, "'j' is repeated in the right operand"),
        ("i,j->ii", (2,), (2,), None, "'i' is repeated in the result"),
        ("...i...,j", (2,), (2,), None, "'...' is repeated"),
        ("i,j->z", (2,), (2,), None, "'z' is in neither operand"),
        ("i,j?", (2,), (2,), None, "'?' at position 4"),
        ("i,é", (2,), (2,), None, "'é' at position 3"),
        ("i..,j", (2,), (2,), None, "'.' at position 2"),
        ("i,j-", (2,), (2,), None, "'-' at position 4"),
        ("i,j,k", (2,), (2,), None, "',' at position 4"),
        ("i,j->i->j", (2,), (2,), None, "'->' at position 7"),
        ("i->i", (2,), (2,), None, "write 'i,->i'"),
        ("", (), (), None, "no ','"),
        ("ij,j", (2,), (2,), None, "the left operand has rank 1, but its labels are 'ij'"),
        ("i,j", (2,), (2, 2), None, "the right operand has rank 2, but its labels are 'j'"),
        ("i,j", (2,), (2,), (2,), "the result has rank 1, but the equation gives it [i, j]"),
        ("ij,jk", (2, 3), (4, 5), None, "'j' has size 3 in the left operand, but 4 in the right operand"),
        ("i,j", (None,), (3,), (2, 4), "'j' has size 3 in the right operand, but 4 in the result"),
        ("...,...", (2,), (3,), None, "'…0' has size 2"),
        ("...i,i->", (2, 3), (3,), None, "the result has no '...'"),
    ],
)
def test_refusals_name_the_culprit(equation, lhs, rhs, result, words):
    with pytest.raises(HloVizError) as error:
        analyze(equation, lhs, rhs, result)
    assert words in str(error.value)


def test_mutated_equations_are_refused_cleanly_or_read_as_numpy_reads_them():
    rng = random.Random(0)
    pieces = [*"ijkbZ,.-> 0\n\0é…", "...", "->", "", ""]
    accepted = 0
    for _ in range(5000):
        text = list(rng.choice(["ij,jk->ki", "...j,jk", "bi,bj->b", "i...,...j->...ji", "ij,ji"]))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text[at] = rng.choice(pieces) + rng.choice(["", text[at]])
        equation = "".join(text)
        lhs, rhs = (tuple(rng.choices([1, 2, 2, 2], k=rng.choice([1, 2, 2, 2, 3]))) for _ in range(2))
        try:
            plan = analyze(equation, lhs, rhs)
        except HloVizError:
            continue
        accepted += 1
        assert plan.explanation
        assert plan.shape(plan.result) == np.einsum(equation, np.ones(lhs), np.ones(rhs)).shape, equation
    assert accepted > 100
