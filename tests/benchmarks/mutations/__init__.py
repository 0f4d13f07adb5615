"""How many real mistakes the checker catches, among random mutations of right rewrites."""

import random
from collections import Counter
from itertools import chain, cycle

import numpy as np

import hlo_viz as viz

from . import arithmetic, structure

MUTANTS = 1200
FAMILIES = {kind: family for family in (arithmetic, structure) for kind in family.KINDS}


def replays(mutant, example):
    """Whether the two programs really disagree on the counterexample."""
    before = structure.outputs(mutant.before, example.inputs)
    after = structure.outputs(mutant.after, example.inputs)
    return after is None or not all(map(np.array_equal, before, after))


def outcomes(count, seed=0, kinds=tuple(FAMILIES)):
    """For each mutant: its kind, then "caught", "missed" or "harmless", then the mutant."""
    rng = random.Random(seed)
    for number, kind in zip(range(count), cycle(kinds)):
        mutant = FAMILIES[kind].mutant(kind, rng)
        (verdict,) = viz.check(viz.compare(mutant.before, mutant.after), seed=number, progress=False).verdicts
        if example := verdict.counterexample:
            if not example.undefined:
                assert replays(mutant, example), verdict
            elif kind in structure.KINDS:
                # Junk in new memory shows what is undefined there. Nothing shows poison in plain numbers.
                assert mutant.is_real(), verdict
            yield kind, "caught", mutant
        else:
            yield kind, "missed" if mutant.is_real() else "harmless", mutant


def false_alarms():
    """How many of the right rewrites are not "same", and how many were checked."""
    rewrites = chain(arithmetic.right_rewrites(), structure.right_rewrites())
    verdicts = [viz.check(viz.compare(*sides), progress=False).ok for sides in rewrites]
    return verdicts.count(False), len(verdicts)


def measure():
    """Rows of (what, ours, peer, ratio, target)."""
    counts = Counter((kind, outcome) for kind, outcome, _ in outcomes(MUTANTS))
    rows = []
    for what, kinds in {"all": list(FAMILIES), **{kind: [kind] for kind in FAMILIES}}.items():
        caught, missed = (sum(counts[kind, outcome] for kind in kinds) for outcome in ("caught", "missed"))
        real = caught + missed
        rows.append(
            (f"Mutants caught, {what}", str(caught), f"real changes: {real}", f"{caught / real:.1%}", "≥ 99%")
        )
    alarms, checked = false_alarms()
    return [*rows, ("Right rewrites called wrong", str(alarms), f"checked: {checked}", "", "0")]
