"""The judge of the mutation benchmark must itself be right."""

import pytest

from tests.benchmarks.mutations import structure
from tests.benchmarks.mutations.rules import RULES, written


@pytest.mark.parametrize("number", range(len(RULES)))
def test_brute_force_finds_nothing_wrong_with_a_right_rewrite(number, monkeypatch):
    monkeypatch.setattr(structure, "TRIALS", 12)
    sides = written(RULES[number], structure.ELEMENTS[number % 2], 3)
    assert not structure.is_real(*map(structure.plain, sides))


def test_brute_force_does_not_take_new_memory_for_zeros():
    rule = next(rule for rule in RULES if "memref.store %zero, %sums" in rule.after)
    before, after = map(structure.plain, written(rule, "i32", 3))
    unfilled = "\n".join(line for line in after.splitlines() if "memref.store %zero" not in line)
    assert structure.is_real(before, unfilled)
