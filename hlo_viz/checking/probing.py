"""Takes a step that agrees on the seeded inputs, and tries harder.

A search on the step's own operands, or on parts of the function, only raises suspicion: the program
may never produce those values. A difference counts once a run of the whole function shows it.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.dialects.numbers import kind_of
from ..execute.interpreter import MAX_RANK, TimeLimitError
from ..ir import Value
from ..rewrite import Step
from .checked_function import CheckedFunction, Inputs, fingerprint
from .comparison import THOROUGH
from .edges import condition
from .excerpts import Excerpt
from .pairs import Pair, Program
from .runs import is_array
from .search import Findings, Search, Suspect
from .special_values import Number
from .undefined import rules_of
from .verdicts import Verdict, same, with_edge, with_proof
from .whole_runs import compare_pair

# In the search's units of work. Whole functions share the last number among the steps of a trace.
_STEP_WORK, _FUNCTION_WORK, _TRACE_WORK = 2_500, 20_000, 200_000
# Following a suspicion costs whole runs. So many of each kind get that, or more in a short program.
_FOLLOWED, _FOLLOWED_OPS = 10, 20_000
_PROPOSALS, _PROPOSED_BYTES = 24, 2**26
_REMEMBERED = 256
_DYNAMIC_SIZE = 3
_ALL_TRIED = "by trying all inputs"


class Prober:
    def __init__(self, step_count: int) -> None:
        self._function_work = max(min(_TRACE_WORK // max(step_count, 1), _FUNCTION_WORK), _STEP_WORK)
        self._findings: dict[Hashable, Findings] = {}
        self._followed: Counter[bool] = Counter()

    def probe_function(self, checked: CheckedFunction, step: Step, verdict: Verdict) -> Verdict:
        """For a step that was judged by whole runs."""
        if not checked.is_made_up or not checked.inputs:
            return verdict
        old, new = _programs(checked, step)
        try:
            found = Search(old, new, checked.inputs[0], checked.settings, checked.seed).run(
                self._function_work
            )
            inputs = proposals(found.suspects, old.arguments, old.arguments, checked.inputs[:2])
            return _concluded(verdict, found, _confirm(checked, old, new, inputs))
        except TimeLimitError:
            return verdict

    def probe_ops(
        self,
        checked: CheckedFunction,
        step: Step,
        verdict: Verdict,
        reaching: Sequence[Inputs],
        doubts: Sequence[Inputs],
    ) -> Verdict:
        """For a step that was judged alone. `doubts` are inputs on which it differed at an edge."""
        try:
            excerpt = Excerpt.of(step)
            found = self._search(checked, excerpt) if checked.is_made_up and reaching[0] else Findings()
            if not found.suspects and not doubts:
                is_only_input = checked.is_made_up and not reaching[0] and not checked.has_drifted
                is_proof = found.is_proof or (is_only_input and not any(map(rules_of, step.created)))
                return _concluded(verdict, replace(found, is_proof=is_proof), None)
            if not self._may_follow(checked, found.has_difference):
                return _with_note(verdict, excerpt, found, "it was not followed to the outputs")
            outcome = self._follow(checked, step, excerpt, found, reaching, doubts)
        except TimeLimitError:
            if doubts:
                raise
            return verdict
        concluded = _concluded(verdict, Findings(), outcome)
        if concluded.status == "same" and found.has_difference:
            return _with_note(concluded, excerpt, found, "no input was found on which an output shows it")
        return concluded

    def _search(self, checked: CheckedFunction, excerpt: Excerpt) -> Findings:
        key = excerpt.structure
        if key in self._findings:
            return self._findings[key]
        types = [value.type for value in excerpt.old.arguments]
        if not all(type.has_dtype and type.shape is not None and type.rank <= MAX_RANK for type in types):
            return Findings()
        shapes = ([_DYNAMIC_SIZE if size is None else size for size in type.dims] for type in types)
        template = tuple(
            np.broadcast_to(np.zeros((), t.dtype), s) for t, s in zip(types, shapes, strict=True)
        )
        found = Search(*excerpt, template, checked.settings, checked.seed).run(_STEP_WORK)
        if (
            key is not None
            and len(self._findings) < _REMEMBERED
            and _size(found) < _PROPOSED_BYTES / _REMEMBERED
        ):
            self._findings[key] = found
        return found

    def _may_follow(self, checked: CheckedFunction, is_difference: bool) -> bool:
        self._followed[is_difference] += 1
        count = self._followed[is_difference]
        return count <= _FOLLOWED or count * (checked.longest_run + _FOLLOWED_OPS // 100) <= _FOLLOWED_OPS

    def _follow(
        self,
        checked: CheckedFunction,
        step: Step,
        excerpt: Excerpt,
        found: Findings,
        reaching: Sequence[Inputs],
        doubts: Sequence[Inputs],
    ) -> Verdict | None:
        """First with the suspects as arguments, and then by a search that starts from their numbers."""
        old, new = _programs(checked, step)
        direct = proposals(found.suspects, excerpt.old.arguments, old.arguments, reaching[:2])
        first = _confirm(checked, old, new, [*direct, *doubts])
        if not found.suspects or (first and (first.status == "different" or not found.has_difference)):
            return first
        search = Search(old, new, reaching[0], checked.settings, checked.seed, _numbers(found.suspects))
        suspects = search.run(self._function_work).suspects
        return (
            _confirm(checked, old, new, proposals(suspects, old.arguments, old.arguments, reaching[:2]))
            or first
        )


def _programs(checked: CheckedFunction, step: Step) -> tuple[Program, Program]:
    return Program.named(checked.name, step.graph_before), Program.named(checked.name, step.graph_after)


def _confirm(
    checked: CheckedFunction, old: Program, new: Program, inputs: Sequence[Inputs]
) -> Verdict | None:
    limits = checked.settings.limits | {"max_ops": checked.enough_ops}
    return confirm(old, new, inputs, limits, is_made_up=checked.is_made_up)


def confirm(
    old: Program, new: Program, inputs: Sequence[Inputs], limits: dict[str, Any], *, is_made_up: bool = True
) -> Verdict | None:
    """A verdict with a counterexample or an edge, if one of the inputs gives that."""
    pair, edge = Pair(old, new, limits, is_made_up=is_made_up), None
    work = 0
    for arguments in inputs:
        try:
            verdict = pair.judge(arguments, pair.run_old(arguments))
        except TimeLimitError:
            raise
        except HloVizError:
            verdict = None
        if verdict and verdict.status == "different":
            return compare_pair(pair, [arguments], THOROUGH)
        if verdict and verdict.edge and edge is None:
            edge = arguments
        if (work := work + pair.executed) > 4 * limits["max_ops"]:
            break
    return None if edge is None else compare_pair(pair, [edge], THOROUGH)


def _concluded(seeded: Verdict, found: Findings, confirmed: Verdict | None) -> Verdict:
    if confirmed and confirmed.status == "different":
        return confirmed
    if confirmed and confirmed.edge:
        reason = "; ".join(filter(None, (confirmed.reason, "" if seeded.edge else seeded.reason)))
        return with_edge(replace(seeded, reason=reason), confirmed.edge)
    if seeded.edge:
        return seeded
    if found.is_proof and not seeded.drift:
        return with_proof(seeded, _ALL_TRIED)
    return same(seeded.input_count + (0 if found.suspects else found.tried), seeded.reason, seeded.drift)


def _with_note(verdict: Verdict, excerpt: Excerpt, found: Findings, ending: str) -> Verdict:
    where = "an edge of the floats"
    if found.suspects:
        values = [(n, x) for n, x in found.suspects[0].values if n is not None]
        names = [str(excerpt.old.arguments[n]) for n, _ in values]
        where = condition(names, [x for _, x in values]) if values else "some values"
    note = f"on their own, the new ops differ at {where}, but {ending}"
    return replace(verdict, reason="; ".join(filter(None, (verdict.reason, note))))


def proposals(
    suspects: Sequence[Suspect], sources: Sequence[Value], arguments: Sequence[Value], bases: Sequence[Inputs]
) -> list[Inputs]:
    """Inputs of the function that may bring the suspects' values to where they were found."""
    places = {value.id: place for place, value in enumerate(arguments)}
    by_place = [places.get(value.id) for value in sources]
    size = sum(x.nbytes for x in bases[0] if is_array(x))
    count = min(max(_PROPOSED_BYTES // max(size, 1), 2), _PROPOSALS)
    found: dict[int, Inputs] = {}
    for is_edge in (False, True):
        chosen = [suspect for suspect in suspects if suspect.is_edge == is_edge]
        guesses = (each for base in bases for suspect in chosen for each in _guesses(suspect, by_place, base))
        found.update((fingerprint(each), each) for each in islice(guesses, count // 2))
    return list(found.values())


def _guesses(suspect: Suspect, by_place: Sequence[int | None], base: Inputs) -> Iterator[Inputs]:
    """A value that is no argument may be one that was handed down: each goes to those of its type."""
    placed = [(None if n is None else by_place[n], x) for n, x in suspect.values]
    known = {place: x for place, x in placed if place is not None}
    loose = [x for place, x in placed if place is None]
    spare = [n for n, x in enumerate(base) if is_array(x) and n not in known]
    in_order: dict[int, Any] = {}
    for x in loose:
        in_order.update([(n, x) for n in spare if base[n].dtype == x.dtype and n not in in_order][:1])
    everywhere = ({n: x for n in spare if base[n].dtype == x.dtype} for x in loose[:2])
    for guess in (in_order, *(each for each in everywhere if each.keys() != in_order.keys() or loose[1:])):
        chosen = guess | known
        yield tuple(_filled(chosen[n], x) if n in chosen else x for n, x in enumerate(base))


def _filled(values: Any, like: Any) -> Any:
    return (
        np.full(like.shape, values.flat[0], like.dtype) if values.size == 1 else np.resize(values, like.shape)
    )


def _numbers(suspects: Sequence[Suspect]) -> list[Number]:
    arrays = (x for suspect in suspects[:2] for _, x in suspect.values if kind_of(x.dtype) in "iuf")
    numbers = (number for x in arrays for number in x.flat[:2].tolist())
    return [number for number in numbers if isinstance(number, int) or np.isfinite(number)][:4]


def _size(found: Findings) -> int:
    return sum(x.nbytes for suspect in found.suspects for _, x in suspect.values)
