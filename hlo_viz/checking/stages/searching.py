"""Tries a careful tester's values, on the step's own ops and on the whole function."""

from collections.abc import Sequence

import numpy as np

from ...execute.interpreter import MAX_RANK
from ..budget import FUNCTION_WORK, OWN_OPS_WORK
from ..evidence import Proof
from ..inputs.search import Findings, Search
from ..inputs.suspects import Suspect, numbers_in
from ..programs.arrays import bytes_in
from ..programs.excerpts import StepExcerpt
from ..programs.pair import Pair
from ..programs.program import Program
from ..trial import Trial
from .confirming import follow

_DYNAMIC_SIZE = 3
_FEW_INPUTS = 8
_REMEMBERED, _REMEMBERED_BYTES = 256, 2**18


def search(trial: Trial) -> None:
    evidence = trial.evidence
    if not trial.subject.makes_inputs or not (trial.seeded or evidence.own_agrees):
        return
    evidence.stage = "search"
    alone = _search_own_ops(trial) if trial.is_local else Findings(is_exact=False)
    if evidence.is_settled or not trial.bases:
        return
    is_unconfirmed = any(not (suspect.is_edge and evidence.edge) for suspect in alone.suspects)
    is_in_doubt = not (alone.is_exact and alone.has_tried and trial.reaching)
    if not trial.is_local or is_unconfirmed or (is_in_doubt and trial.is_short):
        _search_function(trial, alone.suspects)


def _search_own_ops(trial: Trial) -> Findings:
    excerpt = StepExcerpt(trial.step)
    key, types = excerpt.structure, excerpt.old.types
    found = trial.searches.get(key)
    if found is None:
        if not all(type.has_dtype and type.shape is not None and type.rank <= MAX_RANK for type in types):
            return Findings()
        shapes = ([_DYNAMIC_SIZE if size is None else size for size in type.dims] for type in types)
        template = [np.broadcast_to(np.zeros((), t.dtype), s) for t, s in zip(types, shapes, strict=True)]
        tester = Search(Pair(excerpt.old, excerpt.new), template, trial.subject.seed)
        found = tester.run(trial.budget.share(OWN_OPS_WORK))
        size = sum(bytes_in([x for _, x in suspect.values]) for suspect in found.suspects)
        if key is not None and len(trial.searches) < _REMEMBERED and size < _REMEMBERED_BYTES:
            trial.searches[key] = found
    if found.suspects:
        follow(trial, found.suspects, excerpt.arguments)
    else:
        trial.evidence.agreed_alone = found.agreed
        # The operands may be poison, which no list of inputs holds.
        if found.is_proof and not trial.traits.has_poison(trial.step.graph_after):
            _note_proof(trial, found, excerpt.old)
    return found


def _search_function(trial: Trial, earlier: Sequence[Suspect]) -> None:
    evidence = trial.evidence
    tester = Search(trial.pair, trial.bases[0].arguments, trial.subject.seed, numbers_in(earlier))
    # With no suspect to look for, a handful of inputs would add little to the seeded ones.
    found = tester.run(trial.budget.share(FUNCTION_WORK), least_inputs=1 if earlier else _FEW_INPUTS)
    evidence.entered |= found.entered
    if any(not suspect.is_edge for suspect in earlier) and not found.has_tried:
        evidence.is_followed = False
    if found.suspects:
        follow(trial, found.suspects, trial.pair.old.arguments, is_told=False)
        return
    evidence.agreed += found.agreed
    if found.is_proof:
        _note_proof(trial, found, trial.pair.old)


def _note_proof(trial: Trial, found: Findings, searched: Program) -> None:
    evidence = trial.evidence
    if not (evidence.is_exact and (evidence.agreed or evidence.own_agrees)):
        return
    evidence.proved_by = "search"
    if searched.has_no_outputs:
        evidence.proof = Proof.NO_RESULTS
    else:
        evidence.proof = Proof.ALL_INPUTS if found.agreed > 1 else Proof.NO_INPUTS
